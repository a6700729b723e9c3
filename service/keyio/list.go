package keyio

import (
	"encoding/base64"
	"io"
	"slices"
	"strconv"
	"unicode/utf8"

	"example.com/berth/service/internal/spell"
	"example.com/berth/service/placement"
)

// batchBytes bounds the bytes of a batch's keys, give or take one key.
const batchBytes = 128 << 10

// A List is the keys of one request, all checked. It costs eight bytes a key
// beside the body that it was parsed from, which it decodes in place and keeps
// using. The zero value is empty, and each Parse method starts afresh while
// reusing the list's memory.
type List struct {
	data  []byte
	spans []span
	sizes []int64

	format    Format
	valid     bool  // all of data is valid UTF-8, so no key needs checking
	plain     bool  // every key is plain
	totalSize int64 // of sizes
	next      int   // the first key that Next has not handed out
	scan      scanner
	scratch   []byte
}

// A span is where a key lies in a List's data.
type span struct{ start, end uint32 }

// ParseArgs takes keys that came one by one, as in a query or on a command
// line. Errors call them name[0], name[1] and so on.
func (l *List) ParseArgs(name string, keys []string, format Format) error {
	size := 0
	for _, key := range keys {
		size += len(key)
	}
	l.reset(make([]byte, 0, size), format)
	for i, key := range keys {
		start := len(l.data)
		l.data = append(l.data, key...)
		l.plain = l.plain && spell.SkipPlain(key, 0) == len(key)
		if !utf8.ValidString(key) {
			return notUTF8().inItem(name, i)
		}
		if err := l.add(start, len(l.data)); err != nil {
			return err.inItem(name, i)
		}
	}
	return nil
}

// ParseFootprint returns about the most memory that parsing body takes.
func ParseFootprint(body []byte) int64 {
	// A key or a size costs eight bytes, and takes at least two to write.
	return min(4*int64(len(body)), 2*8*MaxKeys) + DecodeFootprint(body)
}

// Check refuses a list with a key that one of the lookups cannot place.
func (l *List) Check(lookups ...*placement.Lookup) error {
	var keys [64]string
	for spans := range slices.Chunk(l.spans, len(keys)) {
		for i, s := range spans {
			keys[i] = view(l.data)[s.start:s.end]
		}
		for _, lookup := range lookups {
			if err := lookup.CheckKeys(keys[:len(spans)]); err != nil {
				return err
			}
		}
	}
	return nil
}

// Len returns the number of keys.
func (l *List) Len() int { return len(l.spans) }

// SpelledBytes returns the most that the keys of so many batches take when they
// are written out.
func (l *List) SpelledBytes(batches int) int {
	size := min(len(l.data), batches*(batchBytes+MaxKeyBytes))
	if !l.plain {
		size *= len(`\u0000`)
	}
	return size
}

// Next implements [Source].
func (l *List) Next(b *Batch, limit int) error {
	spans := l.take(b, limit)
	b.point(l.data, 0, spans)
	if l.next == len(l.spans) {
		return io.EOF
	}
	return nil
}

// take moves past one batch, fills in all of b but its keys, and returns where
// those lie.
func (l *List) take(b *Batch, limit int) []span {
	spans := l.spans[l.next:min(l.next+limit, len(l.spans))]
	for len(spans) > 1 && spans[len(spans)-1].start-spans[0].start > batchBytes {
		spans = spans[:len(spans)/2]
	}
	b.Base64, b.Plain, b.Sizes = l.format.Base64, l.plain, b.Sizes[:0]
	if len(l.sizes) > 0 {
		b.Sizes = append(b.Sizes, l.sizes[l.next:][:len(spans)]...)
	}
	l.next += len(spans)
	return spans
}

// point makes the batch's keys views of text, which starts at offset base of
// the data that the spans refer to.
func (b *Batch) point(text []byte, base uint32, spans []span) {
	keys := slices.Grow(b.Keys[:0], len(spans))[:len(spans)]
	starts := slices.Grow(b.Starts[:0], len(spans))[:len(spans)]
	for i, s := range spans {
		keys[i], starts[i] = view(text)[s.start-base:s.end-base], s.start-base
	}
	b.Keys, b.Text, b.Starts = keys, text, starts
}

func (l *List) reset(data []byte, format Format) {
	l.data, l.spans, l.sizes = data, l.spans[:0], l.sizes[:0]
	l.format, l.valid, l.plain, l.totalSize, l.next = format, utf8.Valid(data), true, 0, 0
	l.scan = scanner{text: view(data), room: l.scan.room}
}

// expect makes room for n keys at once, so that growing leaves no garbage.
func (l *List) expect(n int) { l.spans = slices.Grow(l.spans, min(n, MaxKeys)) }

// add appends the key spelled by data[start:end], which is valid UTF-8.
func (l *List) add(start, end int) *Error {
	if len(l.spans) == MaxKeys {
		return tooMany()
	}
	if l.format.Base64 {
		n, err := l.decodeBase64(l.data[start:end])
		if err != nil {
			return err
		}
		end = start + n
	}
	if end-start > MaxKeyBytes {
		return tooLong()
	}
	l.spans = append(l.spans, span{uint32(start), uint32(end)})
	return nil
}

var strictBase64 = base64.StdEncoding.Strict()

// decodeBase64 decodes key in place. Only the one canonical spelling is taken,
// so that a key is written back exactly as it came.
func (l *List) decodeBase64(key []byte) (int, *Error) {
	if len(key) > strictBase64.EncodedLen(MaxKeyBytes) {
		return 0, tooLong()
	}
	decoded, err := strictBase64.AppendDecode(l.scratch[:0], key)
	if err != nil || strictBase64.EncodedLen(len(decoded)) != len(key) {
		return 0, fault(nil, "%s is not base64; use the standard alphabet, with + and /, and keep the = padding", excerpt(view(key)))
	}
	l.scratch = decoded
	return copy(key, decoded), nil
}

func (l *List) addSize(digits string) *Error {
	size, err := strconv.ParseUint(digits, 10, 63)
	if err != nil {
		return notSize(digits)
	}
	if int64(size) > maxTotalSize-l.totalSize {
		return fault(nil, "the sizes add up to 8 PiB or more; give them in a larger unit")
	}
	l.totalSize += int64(size)
	l.sizes = append(l.sizes, int64(size))
	return nil
}

func notUTF8() *Error { return fault(ErrBinary, "the key is not valid UTF-8") }

func tooLong() *Error { return fault(ErrTooLarge, "the key is over the limit of 64 KiB") }

func tooMany() *Error {
	return fault(ErrTooLarge, "a request holds at most 1,000,000 keys; split the list")
}

func notSize(text string) *Error {
	return fault(nil, "the size must be a whole number of bytes, such as 4096, not %s", excerpt(text))
}

// excerpt quotes the start of some input for a message.
func excerpt(s string) string {
	const most = 40
	if len(s) > most {
		return strconv.Quote(s[:most]) + "..."
	}
	return strconv.Quote(s)
}
