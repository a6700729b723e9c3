package render

import (
	"fmt"
	"io"
	"regexp"
	"unicode/utf8"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var jsonOptions = json.JoinOptions(json.Deterministic(true), jsontext.WithIndent("  "))

// JSON writes a value as indented JSON.
func JSON(w io.Writer, value any) error {
	encoded, err := json.Marshal(value, jsonOptions)
	if err != nil {
		return err
	}
	_, err = guard(w).Write(append(encoded, '\n'))
	return err
}

// JSONWithList writes one object: first a list of any length, which fill
// streams as JSON, and then the fields of the value that fill returns.
func JSONWithList(w io.Writer, list string, fill func(io.Writer) (any, error)) error {
	w = &opener{w: guard(w), opening: fmt.Sprintf("{\n  %q: ", list)}
	value, err := fill(w)
	if err != nil {
		return err
	}
	encoded, err := json.Marshal(value, jsonOptions)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintf(w, ",%s\n", encoded[len("{"):])
	return err
}

// An opener holds its opening back until there is something to follow it, so
// that a command which fails at once prints nothing.
type opener struct {
	w       io.Writer
	opening string
}

func (o *opener) Write(b []byte) (int, error) {
	if opening := o.opening; opening != "" {
		o.opening = ""
		if _, err := io.WriteString(o.w, opening); err != nil {
			return 0, err
		}
	}
	return o.w.Write(b)
}

// guard makes a writer of JSON safe for a terminal.
func guard(w io.Writer) io.Writer {
	if IsTerminal(w) {
		return controlEscaper{w}
	}
	return w
}

// A controlEscaper escapes the control characters that JSON allows in strings.
// Each write must hold whole characters.
type controlEscaper struct{ w io.Writer }

var highControl = regexp.MustCompile(`[\x{7f}-\x{9f}]`)

func (e controlEscaper) Write(b []byte) (int, error) {
	_, err := e.w.Write(highControl.ReplaceAllFunc(b, func(control []byte) []byte {
		r, _ := utf8.DecodeRune(control)
		return fmt.Appendf(nil, `\u%04x`, r)
	}))
	return len(b), err
}
