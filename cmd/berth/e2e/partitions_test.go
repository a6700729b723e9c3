package e2e

import (
	"encoding/json"
	"fmt"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/service/servicetest"
)

func TestTheDocumentedClientLocatesInProcess(t *testing.T) {
	p := newClientProject(t)
	p.useNode()
	server := berthtest.Start(t)
	p.write("locate.mjs", pointedAt(server, regexp.MustCompile("(?s)```js\n(.*?)```").FindStringSubmatch(p.read("docs/partitions.md"))[1]))
	p.write("check.mjs", `import { locate } from "./locate.mjs"; console.log(JSON.stringify(process.argv.slice(2).map(locate)));`)
	p.lint("locate.mjs")

	const topology = `{"algorithm": "partitioned", "options": {"partitions": 1000, "hash_tag": "{}"}, "replicas": 2,
		"nodes": [{"name": "a"}, {"name": "b", "down": true}, {"name": "c"}, {"name": "%s"}]}`
	server.Store("store", fmt.Sprintf(topology, "d"))
	server.Store("store", fmt.Sprintf(topology, "e"))
	server.Do("PUT", "/sets/store/rollout", `{"to": 2}`)
	server.Do("PUT", "/sets/store/rollout", `{"progress": 0.5}`)
	keys := liveKeys(600, "user:%d:%d", "{é%d}:%d", "{}%d{%d}", "%d{%d", "}%d{%d}")
	var got []api.Partition
	if err := json.Unmarshal([]byte(p.run("node", append([]string{"check.mjs"}, keys...)...)), &got); err != nil {
		t.Fatal(err)
	}
	located := servicetest.Decode[api.Located](server.Do("POST", "/locate?set=store&details=true", strings.Join(keys, "\n"), "Content-Type", "text/plain"))
	for i, result := range located.Results {
		if want := (api.Partition{Partition: *result.Partition, Nodes: result.Nodes, Also: result.Also}); !reflect.DeepEqual(got[i], want) || located.Rollout == nil {
			t.Fatalf("key %q: got %+v, want %+v", keys[i], got[i], want)
		}
	}
}
