package keyio_test

import (
	"fmt"
	"strings"
	"testing"

	"example.com/berth/service/keyio"
)

func TestSizesAsPeopleSaveThem(t *testing.T) {
	const want = `["k:1" "é, \"b\"" "sum"] [100 20 3] <nil>`
	for _, text := range []string{
		"k:1\t100\né, \"b\"\t20\nsum\t3\n",
		"key\tbytes\n\"k:1\"\t\"100\"\n\"é, \"\"b\"\"\"\t20\n\t\nsum\t 3\t\nTotal\t123\n",
		"k:1, 100.0\r\n\"é, \"\"b\"\"\",20,\r\n,\r\nsum,3\r\nTOTAL,123\r\n",
		"sep=;\nLarge keys;\n;\nType;Size (bytes);Key;TTL\nstring;100;k:1;5\nType;Size (bytes);Key;TTL\nhash;20;é, \"b\"\nset;3;sum;\n",
		"database,type,key,size_in_bytes\n0,string,k:1,100\n0,hash,\"é, \"\"b\"\"\",20\n0,set,sum,3\n",
		"k:1\t100\tstring\né, \"b\"\t20\thash\nsum\t3\n",
		"100\tk:1\n20\té, \"b\"\n3\tsum\n123\ttotal\n",
	} {
		for way, read := range textReaders {
			keys, sizes, err := read(text, keyio.Format{Sizes: true})
			if got := fmt.Sprintf("%q %v %v", keys, sizes, err); got != want {
				t.Errorf("%s, %q:\n got %s\nwant %s", way, text, got, want)
			}
		}
	}
}

func TestKeysThatLookLikePartsOfATable(t *testing.T) {
	for text, want := range map[string]string{
		"Total\t5\n":                      `["Total"] [5]`,
		"a\t5\nTotal\t7\nb\t1\n":          `["a" "Total" "b"] [5 7 1]`,
		"key,bytes\na,50\nTotal,7\n":      `["a" "Total"] [50 7]`,
		"\"etag\"\t5\nb\t1\n\"\"\t2\n":    `["\"etag\"" "b" "\"\""] [5 1 2]`,
		"\"a\"\t\"5\"\n":                  `["a"] [5]`,
		"key\tbytes\n\"a\"\t5\n":          `["a"] [5]`,
		"a\t5\nb\t1\nTotal\t6\n\n\t\n,\n": `["a" "b"] [5 1]`,
	} {
		for way, read := range textReaders {
			if keys, sizes, err := read(text, keyio.Format{Sizes: true}); err != nil || fmt.Sprintf("%q %v", keys, sizes) != want {
				t.Errorf("%s, %q: got %q %v, %v; want %s", way, text, keys, sizes, err, want)
			}
		}
	}
}

func TestUnclearSizes(t *testing.T) {
	for text, want := range map[string]string{
		"a\t5\nSubtotal\t5\nb\t1\n":  `line 2: "Subtotal" is the sum of the rows above it, but more follow`,
		"a,5\nb,1\ntotal,99\n":       `line 3: "total" ends the table, but the rows above it add up to 6`,
		"a\t5\n\"b, c\"\t1\n":        "line 2: it is unclear whether the quotes",
		"a\t1\t2\n":                  "line 1: it is unclear which columns",
		"a\tstring\t2\nb\tset\t3\n":  "line 1: it is unclear which columns",
		"key,bytes\n,1\n":            `line 2: ",1" has no key`,
		"a,1,000\n":                  "line 1: it is unclear which columns",
		"a,1\nb,1,000\n":             `line 2: "b,1,000" has more cells than the first row`,
		"Large keys\na\t1\n":         `line 1: expected a key, a tab and a size in bytes, not "Large keys"`,
		"key\tsize (MB)\na\t1\n":     `line 1: the size must be a whole number of bytes, such as 4096, not "size (MB)"`,
		strings.Repeat("key\n", 100): "line 1: expected a key",
	} {
		for way, read := range textReaders {
			if _, _, err := read(text, keyio.Format{Sizes: true}); err == nil || !strings.HasPrefix(err.Error(), want) {
				t.Errorf("%s, %.30q: got %v, want %s", way, text, err, want)
			}
		}
	}
}

func TestLooksSized(t *testing.T) {
	for line, want := range map[string]bool{"item:1\t100": true, "key,bytes": true, "4096\t./a": true, "a\tb": false, "12,34": false, "item 7": false} {
		if keyio.LooksSized(line) != want {
			t.Errorf("%q: want %t", line, want)
		}
	}
}
