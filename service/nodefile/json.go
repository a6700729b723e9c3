package nodefile

import (
	"errors"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// readJSON reads a topology, a list of nodes, nodes one after another as in JSON
// Lines, or a stored version as the API and "show --json" print it.
func readJSON(text string) (*draft, error) {
	first := newJSONReader(text)
	root, names, err := first.survey()
	if err != nil {
		return nil, first.explain(err)
	}
	r := newJSONReader(text)
	var d *draft
	switch {
	case root != list && !slices.Contains(names, "nodes") && (root != mapping || slices.Contains(names, "name")):
		d, err = newDraft(value{kind: list, entries: r.stream})
	case first.decoder.PeekKind() != 0:
		_, _ = first.decoder.ReadToken() // It was just seen.
		return nil, errorf(first.lineAt(first.decoder.InputOffset()), "a second JSON value starts here; put the nodes in one list")
	default:
		err = r.stream(func(_ string, v value) (err error) {
			if slices.Contains(names, "topology") && slices.Contains(names, "checksum") {
				d, err = readStored(v)
			} else {
				d, err = newDraft(v)
			}
			return err
		})
	}
	return d, r.explain(err)
}

// readStored reads the topology of a stored version.
func readStored(version value) (d *draft, err error) {
	err = version.each(func(name string, v value) (err error) {
		if name == "topology" {
			d, err = newDraft(v)
		}
		return err
	})
	return d, err
}

type jsonReader struct {
	decoder *jsontext.Decoder
	text    string
	offset  int64 // the latest asked about
	line    int   // of offset
}

func newJSONReader(text string) *jsonReader {
	return &jsonReader{decoder: jsontext.NewDecoder(strings.NewReader(text)), text: text, line: 1}
}

// survey reads the first value, and returns its kind and the first names in it.
func (r *jsonReader) survey() (root kind, names []string, err error) {
	const enough = 100
	v, err := r.next()
	if errors.Is(err, io.EOF) {
		return blank, nil, nil
	}
	if err == nil {
		err = v.each(func(name string, _ value) error {
			names = append(names[:min(len(names), enough)], name)
			return nil
		})
	}
	return v.kind, names, err
}

// stream visits each value up to the end of the text.
func (r *jsonReader) stream(visit visitor) error {
	for {
		if err := r.visitNext("", visit); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
	}
}

// visitNext visits the next value, and passes over whatever of it is left unread.
func (r *jsonReader) visitNext(name string, visit visitor) error {
	depth := r.decoder.StackDepth()
	v, err := r.next()
	if err == nil {
		err = visit(name, v)
	}
	for err == nil && r.decoder.StackDepth() > depth {
		_, err = r.decoder.ReadToken()
	}
	return err
}

func (r *jsonReader) next() (value, error) {
	token, err := r.decoder.ReadToken()
	if err != nil {
		return value{}, err
	}
	v := value{line: r.lineAt(r.decoder.InputOffset())}
	switch token.Kind() {
	case '{':
		v.kind, v.entries = mapping, r.entries
	case '[':
		v.kind, v.entries = list, r.entries
	case '"':
		v.kind, v.text = quoted, token.String()
	case 'n':
		v.kind = null
	default:
		v.kind, v.text = plain, token.String()
	}
	return v, nil
}

// entries visits what the object or array that was just opened holds.
func (r *jsonReader) entries(visit visitor) error {
	opener, _ := r.decoder.StackIndex(r.decoder.StackDepth())
	for next := r.decoder.PeekKind(); next != '}' && next != ']'; next = r.decoder.PeekKind() {
		var name value
		var err error
		if opener == '{' {
			name, err = r.next()
		}
		if err == nil {
			err = r.visitNext(name.text, visit)
		}
		if err != nil {
			return err
		}
	}
	_, err := r.decoder.ReadToken()
	return err
}

// lineAt returns the line of an offset. Offsets must not fall from call to call.
func (r *jsonReader) lineAt(offset int64) int {
	offset = min(max(offset, r.offset), int64(len(r.text)))
	r.line += strings.Count(r.text[r.offset:offset], "\n")
	r.offset = offset
	return r.line
}

func (r *jsonReader) explain(err error) error {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return errorf(r.lineAt(syntax.ByteOffset), "bad JSON: %w", syntax.Err)
	}
	return err
}
