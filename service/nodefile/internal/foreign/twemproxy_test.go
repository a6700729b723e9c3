package foreign_test

import "testing"

// twemproxyPool puts its argument on line 4.
func twemproxyPool(lines string) string {
	return "p:\n  servers:\n   - a.test:11211:1\n" + lines + "\n"
}

func TestTwemproxy(t *testing.T) {
	const unnamed = "twemproxy-ketama [hash:fnv1a_64 named:false] "
	run(t, map[string]example{
		"unnamed": {text: twemproxyPool("   - ::1:6379:2\n   - /run/c.sock:3"), want: unnamed + "a.test:11211 ::1:6379*2 /run/c.sock*3"},
		"partly named": {
			text: twemproxyPool("   - b.test:11211:1 b:11211\n   - c.test:11212:1\n   - /run/d.sock:1"),
			want: "twemproxy-ketama [hash:fnv1a_64 named:true] a.test b:11211 c.test:11212 /run/d.sock:",
		},
		"modula":      {text: twemproxyPool("  distribution: modula\n  hash: murmur"), want: "twemproxy-modula [hash:murmur named:false] a.test:11211"},
		"named nodes": {text: "nodes:\n  servers:\n   - a:1:1", want: unnamed + "a:1"},
		"chosen":      {text: twemproxyPool("q:\n  distribution: random"), pool: "p", want: unnamed + "a.test:11211"},
		"not chosen":  {text: twemproxyPool("q:\n  redis: true"), err: `choose one twemproxy pool with --pool: "p", "q"`},

		"random":       {text: twemproxyPool("  distribution: random"), err: `conf:4: Berth does not model "distribution: random"`},
		"a fork's":     {text: twemproxyPool("  hash: murmur_64"), err: `conf:4: Berth does not know "hash: murmur_64"`},
		"unknown":      {text: twemproxyPool("  failover: q"), err: `conf:4: Berth does not know "failover"`},
		"twice":        {text: twemproxyPool("  servers:\n   - b:1:1"), err: `conf:4: "servers" is given twice`},
		"unquoted tag": {text: twemproxyPool("  hash_tag: {}"), err: "conf:4: hash_tag must be two characters in quotes"},
		"alias":        {text: twemproxyPool("  listen: &md5 x\n  hash: *md5"), err: `conf:5: "hash" is a YAML alias`},
		"no weight":    {text: twemproxyPool("   - b.test:11211"), err: `conf:4: a server is "HOST:PORT:WEIGHT [NAME]"`},
		"weight 0":     {text: twemproxyPool("   - b.test:11211:0"), err: "conf:4: the weight must be a whole number from 1"},
		"repeated":     {text: twemproxyPool("   - a.test:11211:2"), err: "conf:4: "},
		"not YAML":     {text: twemproxyPool(" ]"), err: "conf:3: bad YAML"},
	})
}
