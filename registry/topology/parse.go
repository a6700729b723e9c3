package topology

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Parse reads a topology from JSON and checks it. It refuses what a lax
// parser would ignore or replace: unknown and repeated fields, nulls and
// invalid UTF-8. It fills in no defaults. Every failure is an [*Error].
func Parse(data []byte) (Topology, error) {
	var t Topology
	if err := json.Unmarshal(data, &t, strict); err != nil {
		return Topology{}, explain(data, err)
	}
	return t, t.Check()
}

var strict = json.JoinOptions(
	json.RejectUnknownMembers(true),
	json.WithUnmarshalers(json.JoinUnmarshalers(json.UnmarshalFromFunc(screen), json.UnmarshalFromFunc(readCount))),
)

// A refusal completes a sentence that begins with a field's name.
type refusal string

func (r refusal) Error() string { return string(r) }

// screen sees each value before it is decoded, so that a list past its limit
// is refused before it takes memory.
func screen(dec *jsontext.Decoder, target any) error {
	container, tokens := dec.StackIndex(dec.StackDepth())
	kind := dec.PeekKind()
	_, isOption := target.(*any)
	switch {
	case container == '[' && tokens >= MaxNodes, tokens > 2*MaxNodes:
		return refusal(fmt.Sprintf("is over the limit of %d nodes", MaxNodes))
	case container == '{' && tokens > 2*MaxLabels && !inTable(dec):
		return refusal(fmt.Sprintf("is over the limit of %d entries", MaxLabels))
	case kind == 'n':
		return refusal("is null; give a value, or leave it out")
	case isOption && (kind == '[' || kind == '{'):
		return refusal("must be a string, a number, true or false")
	}
	return errors.ErrUnsupported // decode it as usual
}

func inTable(dec *jsontext.Decoder) bool {
	return dec.StackDepth() == 2 && dec.StackPointer().Parent() == "/table"
}

// readCount reads replicas or an id. Zero stands for absence in Go, so it
// cannot be given.
func readCount(dec *jsontext.Decoder, count *int) error {
	value, err := dec.ReadValue()
	if err != nil {
		return err
	}
	number, err := strconv.ParseFloat(string(value), 64)
	if err != nil || number < 1 || number > MaxID || number != math.Trunc(number) {
		return refusal(fmt.Sprintf("is %.40s; it must be a whole number from 1 to %d", value, MaxID))
	}
	*count = int(number)
	return nil
}

// explain turns the decoder's error into one that names the node and the field.
func explain(data []byte, err error) error {
	pointer, complaint := diagnose(err)
	path := slices.Collect(pointer.Tokens())
	if len(path) >= 2 && path[0] == "nodes" {
		if i, err := strconv.Atoi(path[1]); err == nil {
			field := strings.Join(path[2:], ".")
			return nodeError(i, nameOf(data, i), field, subject(field, "the node")+" "+complaint)
		}
	}
	field := strings.Join(path, ".")
	return Errorf(field, "%s %s", subject(field, "the topology"), complaint)
}

func subject(field, whole string) string {
	if field == "" {
		return whole
	}
	return fmt.Sprintf("%.80q", field)
}

func diagnose(err error) (jsontext.Pointer, string) {
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		if errors.Is(err, jsontext.ErrDuplicateName) {
			return syntax.JSONPointer, "is given twice"
		}
		return syntax.JSONPointer, fmt.Sprintf("is not valid JSON: %v, at byte %d", syntax.Err, syntax.ByteOffset)
	}
	meaning, ok := errors.AsType[*json.SemanticError](err)
	if !ok {
		return "", "is not valid JSON: " + err.Error()
	}
	if refused, ok := errors.AsType[refusal](err); ok {
		return meaning.JSONPointer, string(refused)
	}
	switch {
	case jsontext.Pointer("/table").Contains(meaning.JSONPointer):
		return meaning.JSONPointer, `is of the wrong type; a table lists each node's partitions as text, as in {"cache-a": ["0-99 120"]}`
	case errors.Is(err, json.ErrUnknownName):
		return meaning.JSONPointer, "is not a known field; use " + fieldNames(meaning.GoType)
	case errors.Is(err, strconv.ErrRange):
		return meaning.JSONPointer, "is too large a number"
	}
	return meaning.JSONPointer, "must be " + expected[meaning.GoType.Kind()]
}

var expected = map[reflect.Kind]string{
	reflect.String:  "a string",
	reflect.Float64: "a number, without quotes",
	reflect.Bool:    "true or false",
	reflect.Map:     "an object",
	reflect.Slice:   `a list, such as [{"name": "cache-a"}]`,
	reflect.Struct:  `an object, as in {"nodes": [{"name": "cache-a"}]}`,
}

func fieldNames(object reflect.Type) string {
	var names []string
	for field := range object.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		names = append(names, name)
	}
	return strings.Join(names, ", ")
}

// nameOf finds the name of node i in a faulty document, where it may stand
// after the fault. It returns "" when there is none to read.
func nameOf(data []byte, i int) string {
	want := jsontext.Pointer(fmt.Sprintf("/nodes/%d/name", i))
	dec := jsontext.NewDecoder(bytes.NewBuffer(data), jsontext.AllowDuplicateNames(true))
	for {
		token, err := dec.ReadToken()
		if err != nil {
			return ""
		}
		if dec.StackDepth() != 3 || token.Kind() != '"' {
			continue
		}
		_, nodes := dec.StackIndex(2)
		_, tokens := dec.StackIndex(3)
		if nodes == int64(i)+1 && tokens%2 == 0 && dec.StackPointer() == want {
			return token.String()
		}
	}
}
