package foreign

import (
	"cmp"
	"errors"
	"iter"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/berth/registry/topology"
	"example.com/berth/service/nodefile/internal/yamlfile"
)

var (
	twemproxyServers = regexp.MustCompile(`(?m)^[ \t]+servers[ \t]*:[ \t]*(#.*|\[.*)?$`)
	berthNodes       = regexp.MustCompile(`(?mi)^(nodes[ \t]*:[ \t]*(#.*)?(\n[ \t]*(#.*)?)*[-\[]|- )`)
)

// isTwemproxy looks for a pool's list of servers in what is not a list of nodes.
func isTwemproxy(text string) bool {
	return strings.Contains(text, "servers") && twemproxyServers.MatchString(text) && !berthNodes.MatchString(text)
}

func twemproxyPools(src Source, text string) ([]pool, error) {
	root, line, err := yamlfile.Parse(strings.ToValidUTF8(text, "\ufffd"))
	if err != nil || root == nil {
		return nil, position{src.Name, max(line, 1)}.errorf("%w", cmp.Or(err, errors.New("the file is empty")))
	}
	var pools []pool
	for name, settings := range entries(root) {
		pools = append(pools, pool{name.Value, position{src.Name, name.Line}, func() (*draft, error) {
			return readTwemproxyPool(src.Name, settings)
		}})
	}
	return pools, nil
}

// entries yields the keys and values of a mapping, and nothing for any other node.
func entries(mapping *yaml.Node) iter.Seq2[*yaml.Node, *yaml.Node] {
	return func(yield func(key, value *yaml.Node) bool) {
		for i := 0; mapping.Kind == yaml.MappingNode && i < len(mapping.Content); i += 2 {
			if !yield(mapping.Content[i], mapping.Content[i+1]) {
				return
			}
		}
	}
}

var twemproxyHarmless = setOf(`listen timeout backlog client_connections preconnect protocol redis redis_auth redis_db
	reuseport tcpkeepalive server_connections auto_eject_hosts server_retry_timeout server_failure_limit`)

var twemproxyHashes = setOf(`one_at_a_time md5 crc16 crc32 crc32a fnv1_64 fnv1a_64 fnv1_32 fnv1a_32 hsieh murmur jenkins`)

func readTwemproxyPool(path string, settings *yaml.Node) (*draft, error) {
	d := &draft{}
	d.Algorithm, d.Options = "twemproxy-ketama", topology.Options{"hash": "fnv1a_64"}
	seen := map[string]bool{}
	for key, value := range entries(settings) {
		at := position{path, key.Line}
		var err error
		switch name := key.Value; {
		case seen[name]:
			err = at.errorf("%q is given twice", name)
		case value.Kind == yaml.AliasNode:
			err = at.errorf("%q is a YAML alias, which twemproxy does not read", name)
		case name == "servers":
			err = readTwemproxyServers(d, path, value)
		case name == "hash" && !twemproxyHashes[value.Value]:
			err = at.unknown("hash: " + value.Value)
		case name == "hash_tag" && len(value.Value) != 2:
			err = at.errorf(`hash_tag must be two characters in quotes, such as "{}"`)
		case name == "hash", name == "hash_tag":
			d.Options[name] = value.Value
		case name == "distribution" && (value.Value == "ketama" || value.Value == "modula"):
			d.Algorithm = "twemproxy-" + value.Value
		case name == "distribution":
			err = at.refuse("distribution: "+value.Value, "is neither ketama nor modula")
		case !twemproxyHarmless[name]:
			err = at.unknown(name)
		}
		if err != nil {
			return nil, err
		}
		seen[key.Value] = true
	}
	return d, nil
}

// twemproxyServer matches HOST:PORT:WEIGHT or /SOCKET:WEIGHT, and then perhaps a name.
var twemproxyServer = regexp.MustCompile(`^(/\S*|\S+:\d+):(\S+?)(?: +(\S+))?$`)

func readTwemproxyServers(d *draft, path string, list *yaml.Node) error {
	for _, item := range list.Content {
		at := position{path, item.Line}
		parts := twemproxyServer.FindStringSubmatch(item.Value)
		if parts == nil {
			return at.errorf(`a server is "HOST:PORT:WEIGHT [NAME]" or "/SOCKET:WEIGHT [NAME]", not %.80q`, item.Value)
		}
		weight, err := at.number("the weight", parts[2], 1)
		if err != nil {
			return err
		}
		d.add(at, topology.Node{Name: parts[3], Address: parts[1], Weight: new(float64(weight))})
	}
	named := slices.ContainsFunc(d.Nodes, func(node topology.Node) bool { return node.Name != "" })
	d.Options["named"] = named
	for i := range d.Nodes {
		switch node := &d.Nodes[i]; {
		case !named:
			node.Name = node.Address
		case node.Name == "":
			node.Name = implicitName(node.Address)
		}
	}
	return nil
}

var defaultMemcachedPort = regexp.MustCompile(`:0*11211$`)

// implicitName is the name that twemproxy gives a server without one. Spelling
// it out lets a pool in which only some servers are named be a named pool.
func implicitName(address string) string {
	if strings.HasPrefix(address, "/") {
		return address + ":"
	}
	return defaultMemcachedPort.ReplaceAllString(address, "")
}
