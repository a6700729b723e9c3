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
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement"
)

// format is one program's kind of configuration file.
type format struct {
	noun   string // what the program calls a pool
	detect func(text string) bool
	// pools lists the file's pools. wanted is the one that will be read, if the user has named it.
	pools func(path, text, wanted string) ([]pool, error)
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

// Detect reports whether data is a configuration that Read understands,
// as opposed to one of Berth's own node files.
func Detect(path string, data []byte) bool {
	_, found := formatOf(path, decode(data))
	return found
}

// Read returns the topology of the named pool, or of the only one when name
// is empty. The topology is complete and valid: an option that it lacks is
// unset in the program too. Files that data includes are found beside path.
func Read(path string, data []byte, name string) (topology.Topology, error) {
	text := decode(data)
	f, found := formatOf(path, text)
	if !found {
		return topology.Topology{}, fmt.Errorf("%s: not an nginx, HAProxy or twemproxy configuration", path)
	}
	pools, err := f.pools(path, text, name)
	if err != nil {
		return topology.Topology{}, err
	}
	chosen, err := f.choose(path, pools, name)
	if err != nil {
		return topology.Topology{}, err
	}
	d, err := chosen.read()
	if err != nil {
		return topology.Topology{}, err
	}
	return d.finish(chosen.at)
}

func formatOf(path, text string) (format, bool) {
	if slices.Contains([]string{".csv", ".tsv", ".json"}, strings.ToLower(filepath.Ext(path))) {
		return format{}, false
	}
	for _, f := range formats {
		if f.detect(text) {
			return f, true
		}
	}
	return format{}, false
}

var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// decode honours a byte-order mark and ends every line with a line feed.
func decode(data []byte) string {
	text, _, _ := transform.Bytes(unicode.BOMOverride(unicode.UTF8.NewDecoder()), data) // it replaces bad input, and never fails
	return lineEnds.Replace(string(text))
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
