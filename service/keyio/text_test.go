package keyio_test

import (
	"bytes"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"example.com/berth/service/keyio"
)

// drain copies out everything that src holds, a few keys at a time.
func drain(src keyio.Source) (keys []string, sizes []int64, err error) {
	for b := new(keyio.Batch); err == nil; {
		err = src.Next(b, 3)
		for _, key := range b.Keys {
			keys = append(keys, strings.Clone(key))
		}
		sizes = append(sizes, b.Sizes...)
	}
	if errors.Is(err, io.EOF) {
		err = nil
	}
	return keys, sizes, err
}

// textReaders are the ways to read a text, which must all agree.
var textReaders = map[string]func(string, keyio.Format) ([]string, []int64, error){
	"whole": func(text string, format keyio.Format) ([]string, []int64, error) {
		var list keyio.List
		if err := list.ParseText([]byte(text), format); err != nil {
			return nil, nil, err
		}
		return drain(&list)
	},
	"stream": func(text string, format keyio.Format) ([]string, []int64, error) {
		return drain(keyio.NewReader(iotest.DataErrReader(strings.NewReader(text)), format))
	},
	"trickle": func(text string, format keyio.Format) ([]string, []int64, error) {
		var in io.Reader = strings.NewReader(text)
		if len(text) < 1000 {
			in = iotest.OneByteReader(in)
		}
		return drain(keyio.NewReader(in, format))
	},
}

func utf16(order unicode.Endianness, mark unicode.BOMPolicy, text string) string {
	encoded, _ := unicode.UTF16(order, mark).NewEncoder().String(text)
	return encoded
}

func TestTextAsPeopleSaveIt(t *testing.T) {
	want := []string{"user:1", "中", " padded ", "a\tb", `"q"\`, "a\x00b", "😀", "user:1"}
	clean, crlf := strings.Join(want, "\n")+"\n", strings.Join(want, "\r\n")+"\r\n"
	for name, text := range map[string]string{
		"clean":            clean,
		"no final newline": strings.TrimSuffix(clean, "\n"),
		"CRLF":             crlf,
		"CR":               strings.Join(want, "\r"),
		"byte-order mark":  "\ufeff" + crlf,
		"UTF-16LE":         utf16(unicode.LittleEndian, unicode.UseBOM, crlf),
		"UTF-16BE":         utf16(unicode.BigEndian, unicode.UseBOM, clean),
		"blank lines":      "\n\r\n" + strings.Join(want, "\n\n \t\r\n") + "\n\n\n",
	} {
		for way, read := range textReaders {
			if got, _, err := read(text, keyio.Format{}); err != nil || !slices.Equal(got, want) {
				t.Errorf("%s, %s: got %q, %v; want %q", name, way, got, err, want)
			}
		}
	}
}

func TestTextWithSizesAndBase64(t *testing.T) {
	longest := strings.Repeat("\xff", keyio.MaxKeyBytes)
	text := "/wA=\t10\t\r\nYQ==\t 0 \n" + base64.StdEncoding.EncodeToString([]byte(longest)) + "\t7"
	for way, read := range textReaders {
		keys, sizes, err := read(text, keyio.Format{Base64: true, Sizes: true})
		if err != nil || !slices.Equal(keys, []string{"\xff\x00", "a", longest}) || !slices.Equal(sizes, []int64{10, 0, 7}) {
			t.Errorf("%s: got %.20q, %v, %v", way, keys, sizes, err)
		}
	}
}

func TestBadTextNamesItsLine(t *testing.T) {
	sized, encoded := keyio.Format{Sizes: true}, keyio.Format{Base64: true}
	for _, test := range []struct {
		text   string
		format keyio.Format
		want   string
		kind   error
	}{
		{text: "a\r\n\r\nb\xff\n", want: "line 3: the key is not valid UTF-8", kind: keyio.ErrBinary},
		{text: "\ufeffa\n\xed\xa0\x80", want: "line 2: the key is not valid UTF-8", kind: keyio.ErrBinary},
		{text: "\xff\n", want: "line 1: the key is not valid UTF-8", kind: keyio.ErrBinary},
		{text: "\xff\xfea\x00\n\x00\x00\xd8b\x00", want: "line 2: the key holds U+FFFD or broken UTF-16", kind: keyio.ErrBinary},
		{text: utf16(unicode.LittleEndian, unicode.IgnoreBOM, "ab\nc"), want: "line 1: the key starts or ends with a NUL", kind: keyio.ErrBinary},
		{text: "a\n" + strings.Repeat("k", keyio.MaxKeyBytes+1), want: "line 2: the key is over the limit of 64 KiB", kind: keyio.ErrTooLarge},
		{text: "a\n" + strings.Repeat("k", 1<<20), want: "line 2: the key is over the limit of 64 KiB", kind: keyio.ErrTooLarge},
		{text: strings.Repeat("key\r\n", 200_000) + "\x80", want: "line 200001: ", kind: keyio.ErrBinary},
		{text: "a\t1\nb 2", format: sized, want: `line 2: expected a key, a tab and a size in bytes, not "b 2"`},
		{text: "a\t1,024", format: sized, want: `line 1: the size must be a whole number of bytes, such as 4096, not "1,024"`},
		{text: "a\t-1", format: sized, want: `not "-1"`},
		{text: "a\t9007199254740991\nb\t1", format: sized, want: "line 2: the sizes add up to 8 PiB"},
		{text: "YQ==\nYQ", format: encoded, want: `line 2: "YQ" is not base64`},
		{text: "YR==", format: encoded, want: "is not base64"},
	} {
		for way, read := range textReaders {
			_, _, err := read(test.text, test.format)
			if err == nil || !strings.Contains(err.Error(), test.want) || !errors.Is(errors.Unwrap(err), test.kind) {
				t.Errorf("%.30q, %s: got %v, want %q of kind %v", test.text, way, err, test.want, test.kind)
			}
		}
	}
}

func TestReaderHandsOutALineAtOnce(t *testing.T) {
	broken := errors.New("the pipe broke")
	reader := keyio.NewReader(io.MultiReader(strings.NewReader("a\nhalf"), iotest.ErrReader(broken)), keyio.Format{})
	var b keyio.Batch
	if err := reader.Next(&b, 10); err != nil || !slices.Equal(b.Keys, []string{"a"}) {
		t.Fatalf("first batch: %q, %v", b.Keys, err)
	}
	if err := reader.Next(&b, 10); !errors.Is(err, broken) || len(b.Keys) > 0 {
		t.Fatalf("second batch: %q, %v; want the error and no half key", b.Keys, err)
	}
}

func TestReaderMemoryIsConstant(t *testing.T) {
	const keys = 3 * keyio.MaxKeys
	reader := keyio.NewReader(bytes.NewReader(bytes.Repeat([]byte("user:42\n"), keys)), keyio.Format{})
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	count := 0
	for b, err := new(keyio.Batch), error(nil); err == nil; count += len(b.Keys) {
		err = reader.Next(b, 4096)
	}
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; count != keys || allocated > 2<<20 {
		t.Errorf("read %d of %d keys and allocated %d bytes", count, keys, allocated)
	}
}

func TestDistinctKeepsTheFirstOfEach(t *testing.T) {
	text := "a\t1\nb\t2\na\t3\na\t4\nb\t5\nb\t6\nc\t7\n"
	keys, sizes, err := drain(keyio.Distinct(keyio.NewReader(strings.NewReader(text), keyio.Format{Sizes: true})))
	if got := fmt.Sprint(keys, sizes, err); got != "[a b c] [1 2 7] <nil>" {
		t.Error(got)
	}
}

func TestDistinctOfManyKeys(t *testing.T) {
	text := numbered(200_000) + strings.Repeat("k", keyio.MaxKeyBytes) + "\n"
	keys, _, err := drain(keyio.Distinct(stream(numbered(1000) + text + text)))
	if err != nil || !slices.Equal(keys, strings.Fields(text)) {
		t.Errorf("got %d keys, %v", len(keys), err)
	}
}

var lineBreak = regexp.MustCompile("\r\n|\r|\n")

// Of tables of sizes, the twin reads those that are only keys, tabs and numbers.
var bareSizes, totals = regexp.MustCompile(`^([^\t\r\n",;|]*\t\d+([\r\n]+|$))*$`), regexp.MustCompile(`(?i)total|sum`)

// obviousText is the slow twin of the text readers, for text with no byte-order mark.
func obviousText(text string, format keyio.Format) (keys []string, sizes []int64, ok bool) {
	total := uint64(0)
	for _, key := range lineBreak.Split(text, -1) {
		if strings.Trim(key, " \t") == "" {
			continue
		}
		if format.Sizes {
			cells := strings.Split(strings.TrimRight(key, " \t"), "\t")
			size, err := strconv.ParseUint(strings.Trim(cells[len(cells)-1], " "), 10, 53)
			if total += size; err != nil || len(cells) < 2 || total >= 1<<53 {
				return nil, nil, false
			}
			key, sizes = strings.Join(cells[:len(cells)-1], "\t"), append(sizes, int64(size))
		}
		if !utf8.ValidString(key) || strings.Trim(key, "\x00") != key {
			return nil, nil, false
		}
		if key, ok = obviousKey(key, format); !ok {
			return nil, nil, false
		}
		keys = append(keys, key)
	}
	return keys, sizes, true
}

func obviousKey(key string, format keyio.Format) (string, bool) {
	if format.Base64 {
		decoded, _ := base64.StdEncoding.DecodeString(key)
		if base64.StdEncoding.EncodeToString(decoded) != key {
			return "", false
		}
		key = string(decoded)
	}
	return key, len(key) <= keyio.MaxKeyBytes
}

func FuzzText(f *testing.F) {
	f.Add("user:1\r\n\r\n中\rlong enough for words\n \t\n\"\\\x7f", false, false)
	f.Add("YQ==\t12\n/wA=\t0\r\n", true, true)
	f.Add("a b\t12\n\t3\n", false, true)
	f.Add("Title\nkey;n;bytes\n\"a\"\"\";x; 1\nTotal;;1\n", false, true)
	f.Add("\xff\xfea\x00\r\x00\n\x00", false, false)
	f.Fuzz(func(t *testing.T, text string, encoded, sized bool) {
		checkText(t, text, keyio.Format{Base64: encoded, Sizes: sized})
	})
}

// jumble returns a few kilobytes of pieces, with runs of letters between them.
func jumble(random *rand.Rand, pieces []string) string {
	var text strings.Builder
	pieces, longest := pieces[:1+random.IntN(len(pieces))], 1<<random.IntN(13)
	for text.Len() < 7000 {
		text.WriteString(strings.Repeat("k", random.IntN(longest)) + pieces[random.IntN(len(pieces))])
	}
	return text.String()
}

// A fuzzer's inputs are seldom longer than one window of the scan.
func TestLongTextAgreesWithItsTwin(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		text := []byte(jumble(random, []string{"\r\n", "\n", "\n", "\r", " ", "\t", `"`, "£", "中"}))
		checkText(t, string(text), keyio.Format{})
		text[random.IntN(len(text))] = "\x00\r\xff"[random.IntN(3)]
		checkText(t, string(text), keyio.Format{})
	}
}

func checkText(t *testing.T, text string, format keyio.Format) {
	wantKeys, wantSizes, wantErr := textReaders["whole"](text, format)
	if (text == "" || text[0] < 0xEF) && (!format.Sizes || bareSizes.MatchString(text) && !totals.MatchString(text)) {
		keys, sizes, ok := obviousText(text, format)
		if ok != (wantErr == nil) || !slices.Equal(keys, wantKeys) || !slices.Equal(sizes, wantSizes) {
			t.Fatalf("got %q, %v, %v; the twin has %q, %v, %v", wantKeys, wantSizes, wantErr, keys, sizes, ok)
		}
	}
	for way, read := range textReaders {
		keys, sizes, err := read(text, format)
		if fmt.Sprint(err) != fmt.Sprint(wantErr) || err == nil && (!slices.Equal(keys, wantKeys) || !slices.Equal(sizes, wantSizes)) {
			t.Fatalf("%s: got %q, %v, %v; want %q, %v, %v", way, keys, sizes, err, wantKeys, wantSizes, wantErr)
		}
	}
}

func numbered(n int) string {
	var text strings.Builder
	for i := range n {
		fmt.Fprintf(&text, "key:%d\n", i)
	}
	return text.String()
}

func stream(text string) keyio.Source {
	return keyio.NewReader(strings.NewReader(text), keyio.Format{})
}
