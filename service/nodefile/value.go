package nodefile

import (
	"reflect"
	"regexp"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"example.com/berth/service/placement"
)

// A value is a part of a file, whatever its format.
type value struct {
	line int
	kind kind
	text string
	// entries walks a list or a mapping. As it may read on in the file, it can
	// be called once, and only before the next value is taken.
	entries func(visit visitor) error
}

// A visitor takes an entry of a mapping or, with no name, of a list.
type visitor func(name string, v value) error

type kind int

const (
	blank  kind = iota // nothing is written, as where a template left a weight out
	null               // the field is unset on purpose
	plain              // takes the type of its field, so that a node can be named 010 or no
	quoted             // always text
	list
	mapping
)

func (v value) each(visit visitor) error {
	if v.entries == nil {
		return nil
	}
	return v.entries(visit)
}

type entry struct {
	name  string
	value value
}

func mappingOf(line int, entries ...entry) value {
	return value{line: line, kind: mapping, entries: func(visit visitor) error {
		for _, e := range entries {
			if err := visit(e.name, e.value); err != nil {
				return err
			}
		}
		return nil
	}}
}

// appendScalar types v by its field. What does not fit is left as text, for the parser to refuse.
func appendScalar(json []byte, v value, name string, t reflect.Type) []byte {
	var typed any
	switch {
	case v.kind == blank || v.kind == null:
		return append(json, "null"...)
	case v.kind == quoted || t.Kind() == reflect.String:
	case t.Kind() == reflect.Bool:
		typed = asBool(v.text)
	case t.Kind() == reflect.Interface:
		typed = OptionValue(name, v.text)
	default:
		typed = asNumber(v.text)
	}
	switch typed := typed.(type) {
	case bool:
		return strconv.AppendBool(json, typed)
	case float64:
		return append(json, jsontext.Float(typed).String()...)
	}
	return appendText(json, v.text)
}

func appendText(json []byte, text string) []byte {
	json, _ = jsontext.AppendQuote(json, text) // The file was checked to be UTF-8.
	return json
}

var (
	decimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	zero    = regexp.MustCompile(`^[+-]?[0.]+([eE].*)?$`)
)

func asNumber(text string) any {
	number, err := strconv.ParseFloat(text, 64)
	if err != nil || !decimal.MatchString(text) || number == 0 && !zero.MatchString(text) {
		return text // It is no decimal number, overflows, or would round to nothing.
	}
	return number
}

func asBool(text string) any {
	switch strings.ToLower(text) {
	case "true", "yes", "y", "on", "1":
		return true
	case "false", "no", "n", "off", "0":
		return false
	}
	return text
}

// OptionValue gives text the type that the named option has.
func OptionValue(name, text string) any {
	for _, algorithm := range placement.Algorithms() {
		for _, option := range algorithm.Options {
			switch {
			case option.Name != name:
			case option.Type == "boolean":
				return asBool(text)
			case option.Type != "string":
				return asNumber(text)
			}
		}
	}
	return text
}
