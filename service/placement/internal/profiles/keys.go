package profiles

import (
	"context"
	"iter"
	"strings"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/derive"
	"example.com/berth/service/placement/internal/engine"
)

var deriveOption = engine.Option{
	Name: "derive", Type: engine.String, Omit: true,
	Description: "Steps that make the hashed bytes from a key as a log has it, such as nginx-path or address, separated by spaces.",
}

// deriving gives a proxy's profile the option derive. If last is set, it names
// the step that the other options add at the end, or is "".
func deriving(a *engine.Algorithm, last func(topology.Options) string) *engine.Algorithm {
	text := func(options topology.Options) string {
		steps := options.Text(deriveOption.Name)
		if last != nil && !strings.HasSuffix(" "+steps, " "+last(options)) {
			steps += " " + last(options)
		}
		return strings.Join(strings.Fields(steps), " ")
	}
	build, successions := a.Build, a.Successions
	a.Options = append(a.Options, deriveOption)
	a.Check = both(func(t topology.Topology) error {
		if _, err := derive.Parse(text(t.Options)); err != nil {
			return topology.Errorf("options.derive", "option derive: %v", err)
		}
		return nil
	}, a.Check)
	a.Build = func(ctx context.Context, t topology.Topology) engine.Engine {
		steps, _ := derive.Parse(text(t.Options)) // Check has parsed them.
		return steps.Before(build(ctx, t))
	}
	if successions != nil {
		a.Successions = func(ctx context.Context, t topology.Topology) iter.Seq[engine.Succession] {
			return func(yield func(engine.Succession) bool) {
				steps, _ := derive.Parse(text(t.Options))
				successions(ctx, t)(func(s engine.Succession) bool { // No proxy has other Owners.
					return yield(engine.Succession{Lost: s.Lost, Heirs: steps.Before(s.Heirs)})
				})
			}
		}
	}
	a.KeyPart = func(options topology.Options) string { return keyPart(text(options)) }
	return a
}

func keyPart(steps string) string {
	switch steps {
	case "":
		return ""
	case "no-query":
		return "the key up to its first ?"
	case "address":
		return "the key as an address"
	}
	return `the key after the steps "` + steps + `"`
}

// emptyKey is an engine on which the empty key does not go where it hashes.
type emptyKey struct {
	engine.Engine
	owner int32
}

func (e emptyKey) Locate(owners []int32, keys []string) {
	e.Engine.Locate(owners, keys)
	for i, key := range keys {
		if key == "" {
			owners[i] = e.owner
		}
	}
}

func (e emptyKey) Owner(key string) int32 {
	if key == "" {
		return e.owner
	}
	return e.Engine.Owner(key)
}

func (e emptyKey) Unwrap() engine.Engine { return e.Engine }

// retrying is an engine that hashes a key again when it finds no owner. It is no
// [engine.Wrapper], as the first try's slots or arcs do not tell the whole story.
type retrying struct {
	engine.Engine
	// retry returns the first owner that the later tries find, other than lost.
	retry func(key string, lost int32) int32
	heirs bool
}

func (r retrying) Locate(owners []int32, keys []string) {
	r.Engine.Locate(owners, keys)
	for i, key := range keys {
		owners[i] = r.settle(key, owners[i])
	}
}

func (r retrying) Owner(key string) int32 { return r.settle(key, r.Engine.Owner(key)) }

func (r retrying) settle(key string, owner int32) int32 {
	if owner == engine.NoOwner {
		owner = r.retry(key, owner)
	}
	if r.heirs {
		return r.retry(key, owner)
	}
	return owner
}
