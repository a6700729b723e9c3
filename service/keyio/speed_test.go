package keyio_test

import (
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"example.com/berth/service/keyio"
)

const benchKeys = 1000

// variedKeys returns many lists of keys of about 25 bytes, so that the CPU cannot
// learn their lengths.
func variedKeys(suffix string) [][]string {
	random := rand.New(rand.NewPCG(1, 2))
	prefixes := []string{"user:", "session:eu:", "cart:", "/images/thumbs/", "feed:home:page:"}
	lists := make([][]string, 32)
	for i := range lists {
		for range benchKeys {
			lists[i] = append(lists[i], fmt.Sprint(prefixes[random.IntN(len(prefixes))], random.Uint64()>>random.IntN(40), suffix))
		}
	}
	return lists
}

func BenchmarkParse(b *testing.B) {
	var list keyio.List
	parseJSON := func(body []byte) error { _, err := list.ParseJSON(body, keyio.Format{}); return err }
	parseText := func(body []byte) error { return list.ParseText(body, keyio.Format{}) }
	for _, test := range []struct {
		name, open, between, end, suffix string
		parse                            func([]byte) error
	}{
		{"json", `{"keys":["`, `","`, `"]}`, "", parseJSON},
		{"json-spaced", `{"keys": ["`, `", "`, `"]}`, "", parseJSON},
		{"json-unicode", `{"keys":["`, `","`, `"]}`, "é中", parseJSON},
		{"json-escaped", `{"keys":["`, `","`, `"]}`, `\u00e9\"`, parseJSON},
		{"json-accent", `{"keys": ["`, `", "`, `"]}`, `\u00e9x`, parseJSON},
		{"json-base64", `{"keys":["`, `","`, `"]}`, "base64", func(body []byte) error {
			_, err := list.ParseJSON(body, keyio.Format{Base64: true})
			return err
		}},
		{"text", "", "\n", "\n", "", parseText},
		{"text-crlf", "", "\r\n", "\r\n", "", parseText},
	} {
		b.Run(test.name, func(b *testing.B) {
			var bodies []string
			for _, keys := range variedKeys(test.suffix) {
				for i := 0; test.suffix == "base64" && i < len(keys); i++ {
					keys[i] = base64.StdEncoding.EncodeToString([]byte(strings.TrimSuffix(keys[i], "base64")))
				}
				bodies = append(bodies, test.open+strings.Join(keys, test.between)+test.end)
			}
			var body []byte
			for i := 0; b.Loop(); i++ {
				body = append(body[:0], bodies[i%len(bodies)]...)
				if err := test.parse(body); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
