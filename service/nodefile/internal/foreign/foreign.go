// Package foreign reads another program's configuration as a topology: an
// nginx upstream, an HAProxy backend or a twemproxy pool.
//
// A prediction from a half-understood file is worse than none. So each reader
// lists the settings that it models and those known to leave placement alone,
// and refuses every other one by name, with its file and line. Settings that
// only decide when a server counts as failed leave placement alone: a failed
// server is a node that is down.
package foreign

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// MaxBytes is the size of the largest configuration, with all that it includes.
const MaxBytes = 64 << 20

// A Source says where a text came from. Its fields are those of nodefile.Source.
type Source struct {
	Name string
	Pool string
	FS   fs.FS
	Dir  string
}

// format is one program's kind of configuration file.
type format struct {
	noun   string // what the program calls a pool
	detect func(text string) bool
	pools  func(src Source, text string) ([]pool, error)
}

var formats = []format{
	{"twemproxy pool", isTwemproxy, twemproxyPools},
	{"nginx upstream", isNginx, nginxPools},
	{"HAProxy backend", isHAProxy, haproxyPools},
}

// pool is a named group of servers. It is read only when chosen, so that
// what the other pools use does not matter.
type pool struct {
	name string
	at   position
	read func() (*draft, error)
}

// sniffBytes is how much of a text decides its format.
const sniffBytes = 2 << 20

// ErrOtherFormat means that a text is no configuration that Read knows.
var ErrOtherFormat = errors.New("not another program's configuration")

// Read returns the topology of the pool that src names, or of the only one. The
// topology is complete and valid: an option that it lacks is unset in the program too.
func Read(src Source, text string) (topology.Topology, error) {
	i := slices.IndexFunc(formats, func(f format) bool { return f.detect(text[:min(len(text), sniffBytes)]) })
	if i < 0 || slices.Contains([]string{".csv", ".tsv", ".json"}, strings.ToLower(path.Ext(src.Name))) {
		return topology.Topology{}, ErrOtherFormat
	}
	pools, err := formats[i].pools(src, text)
	if err != nil {
		return topology.Topology{}, err
	}
	chosen, err := formats[i].choose(src.Name, pools, src.Pool)
	if err != nil {
		return topology.Topology{}, err
	}
	d, err := chosen.read()
	if err != nil {
		return topology.Topology{}, err
	}
	return d.finish(chosen.at)
}

func (f format) choose(path string, pools []pool, name string) (pool, error) {
	var names []string
	var matches []pool
	for _, p := range pools {
		names = append(names, strconv.Quote(p.name))
		if name == "" || p.name == name {
			matches = append(matches, p)
		}
	}
	switch list := strings.Join(names, ", "); {
	case len(matches) == 1:
		return matches[0], nil
	case len(pools) == 0:
		return pool{}, fmt.Errorf("%s: there is no %s in it", path, f.noun)
	case name == "":
		return pool{}, fmt.Errorf("%s: choose one %s with --pool: %s", path, f.noun, list)
	case len(matches) == 0:
		return pool{}, fmt.Errorf("%s: no %s is named %q; --pool takes %s", path, f.noun, name, list)
	}
	return pool{}, matches[1].at.errorf("%s %q is also defined at %s", f.noun, name, matches[0].at)
}

// draft is a topology that remembers where each of its nodes was written.
type draft struct {
	topology.Topology
	key       string // the expression that the program hashes, if the file gives one
	positions []position
}

func (d *draft) add(at position, node topology.Node) {
	d.Nodes = append(d.Nodes, node)
	d.positions = append(d.positions, at)
}

// finish checks the topology, and blames a fault on its node's line or else on the pool's.
func (d *draft) finish(at position) (topology.Topology, error) {
	d.Replicas = 1
	if d.Options == nil {
		d.Options = topology.Options{} // It inherits none.
	}
	for i, node := range d.Nodes {
		if strings.ContainsRune(node.Name, utf8.RuneError) {
			return topology.Topology{}, d.positions[i].errorf("the name %q is not valid UTF-8", node.Name)
		}
		if d.key != "" {
			d.Nodes[i].Labels = map[string]string{topology.HashKeyLabel: d.key}
		}
	}
	if _, err := placement.Normalize(d.Topology); err != nil {
		if fault, ok := errors.AsType[*topology.Error](err); ok && fault.Node >= 0 {
			return topology.Topology{}, d.positions[fault.Node].errorf("%s", fault.Message)
		}
		return topology.Topology{}, at.errorf("%w", err)
	}
	return d.Topology, nil
}
