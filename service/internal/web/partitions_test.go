package web_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"example.com/berth/api"
	"example.com/berth/service/servicetest"
)

// marked returns the partitions that the map of 4,096 draws in full colour.
func (p tab) marked() []int {
	p.t.Helper()
	return eval[[]int](p, `const map = find(".map"), size = map.width / 128;
		const {data} = map.getContext("2d").getImageData(0, 0, map.width, map.height);
		[...Array(4096).keys()].filter((n) => data[4 * size * (Math.floor(n / 128) * map.width + n %% 128) + 3] === 255)`)
}

func TestPartitionMap(t *testing.T) {
	nodes := make([]string, 5)
	for i := range nodes {
		nodes[i] = fmt.Sprintf(`{"name": "store-prod-0%d:7000"}`, i+1)
	}
	server, p := openSet(t, `{"algorithm": "partitioned", "replicas": 2, "nodes": [`+strings.Join(nodes, ",")+`]}`, "")
	p.click(".tabs a|Partitions")
	p.see("[role=status]|4,096 partitions", ".swatches|store-prod-05")
	p.look("partitions")
	p.click(".swatches button|store-prod-02")
	own := servicetest.Decode[api.PartitionList](server.Get("/partitions?set=cache&node=store-prod-02:7000")).Partitions
	if got := p.marked(); len(got) != len(own) || got[0] != own[0].Partition {
		t.Errorf("the map marks %d partitions of a node that has %d", len(got), len(own))
	}
	p.click(".swatches button|store-prod-02")
	at := eval[[2]float64](p, `const box = find(".map").getBoundingClientRect(); [box.x + box.width * 5.5 / 128, box.y + box.height * 2.5 / 32]`)
	p.do(chromedp.MouseClickXY(at[0], at[1]))
	p.see(".partitions tbody tr:first-child|261 store-prod")

	p.click(".tabs a|Preview")
	p.click("button|Add node")
	p.see(".results[aria-busy=false] [aria-label='Partitions that move']|of 4,096")
	previewed := fmt.Sprint(p.marked())
	p.look("partitions-preview")
	p.confirm("Store…", "")
	var moving, copying []int
	for _, move := range servicetest.Decode[api.Diff](server.Get("/diff?set=cache&to=2")).Moves {
		if moving = append(moving, *move.Partition); len(move.Copy) > 0 {
			copying = append(copying, *move.Partition)
		}
	}
	if previewed != fmt.Sprint(moving) {
		t.Errorf("the preview marked other partitions than the %d that the stored version moves", len(moving))
	}

	p.click(".tabs a|Partitions")
	p.see(".partitions th|Owners")
	server.Do("PUT", "/sets/cache/rollout", `{"to": 2}`)
	server.Do("PUT", "/sets/cache/rollout", `{"progress": 0.4}`)
	p.see(".notice|40.0%", "[role=status]|are moving", ".swatches|store-prod-06")
	if got := p.marked(); fmt.Sprint(got) != fmt.Sprint(copying) {
		t.Errorf("the map marks %d partitions, and the rollout copies %d", len(got), len(copying))
	}
	p.look("partitions-rollout")
}

func TestAFilesOwnTableIsKept(t *testing.T) {
	const own = `{"algorithm": "partitioned", "options": {"partitions": 4}, "nodes": [{"name": "a"}, {"name": "b"}], "table": {"a": ["0-2"], "b": ["3"]}}`
	server, p := openSet(t, three, "")
	p.drop("shards.json", own)
	p.click("dialog button|Use these nodes")
	p.write(control("a", "address"), "a.test:1")
	p.confirm("Apply…", "")
	if got := server.Get("/sets/cache/versions/active?table=true").Body; !strings.Contains(got, `"a":["0-2"]`) {
		t.Errorf("stored %s, want the file's table", got)
	}

	p.see(".facts|Version 2")
	p.drop("shards.json", own)
	p.click("dialog button|Use these nodes")
	p.click(`[aria-label="Remove b"]`)
	p.see("[role=alert]|table")
	p.click("button|Plan one instead")
	p.moves("25.0%")
}
