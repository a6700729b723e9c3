package service

import (
	"cmp"
	"fmt"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"

	"example.com/berth/api"
)

const maxParameters = 10_000

// A parsedQuery is reused, as url.ParseQuery's allocations would cost more than
// a lookup does.
type parsedQuery struct {
	values url.Values
	firsts [8]string // room for the first value of each name
}

var parsedQueries = sync.Pool{New: func() any { return &parsedQuery{values: url.Values{}} }}

func (q *parsedQuery) release() {
	clear(q.values)
	clear(q.firsts[:])
	parsedQueries.Put(q)
}

// parse holds a query against an operation's parameters. If it succeeds, each
// value is of a known parameter, is of its type and within its range, and is
// repeated only if that is a list; and no required one is missing.
func (q *parsedQuery) parse(raw string, op *operation) error {
	if strings.Count(raw, "&") >= maxParameters {
		return problemf(api.TooLarge, "", "the query has more than the limit of %d parameters; send many keys in the body of a POST", maxParameters)
	}
	if strings.Contains(raw, ";") { // Some programs take it for &, and net/url drops its parameter.
		return invalidf("", "the query has a semicolon; write it as %%3B")
	}
	for pair := range strings.SplitSeq(raw, "&") {
		if pair == "" {
			continue
		}
		name, value, _ := strings.Cut(pair, "=")
		name, nameErr := url.QueryUnescape(name)
		value, valueErr := url.QueryUnescape(value)
		if err := cmp.Or(nameErr, valueErr); err != nil {
			return invalidf("", "the query has an %v; write %% as %%25", err)
		}
		if err := q.add(name, value, op); err != nil {
			return err
		}
	}
	for i := range op.Parameters {
		if p := &op.Parameters[i]; p.Required && !q.values.Has(p.Name) {
			return invalidf(p.Name, "the parameter %s is missing; add it to the query", p.Name)
		}
	}
	return nil
}

func (q *parsedQuery) add(name, value string, op *operation) error {
	p, values := op.parameter(name), q.values[name]
	switch n := len(q.values); {
	case p == nil:
		return op.unknown(name)
	case values != nil && p.Schema.Type != "array":
		return invalidf(name, "the parameter %s is repeated; give it once", name)
	case !p.Schema.takes(value):
		return invalidf(name, "%s is %.64q, but must be %s", name, value, p.Schema.describe())
	case values == nil && n < len(q.firsts):
		values = q.firsts[n : n : n+1]
	}
	q.values[name] = append(values, value)
	return nil
}

func (op *operation) parameter(name string) *parameter {
	for i := range op.Parameters {
		if op.Parameters[i].Name == name {
			return &op.Parameters[i]
		}
	}
	return nil
}

func (op *operation) unknown(name string) error {
	takes := strings.Join(convert(op.Parameters, func(p parameter) string { return p.Name }), ", ")
	return invalidf(fmt.Sprintf("%.64s", name), "unknown parameter %.64q; this operation takes %s", name, cmp.Or(takes, "none"))
}

func (s *schema) takes(value string) bool {
	switch s.Type {
	case "boolean":
		return value == "true" || value == "false"
	case "integer":
		n, err := strconv.ParseInt(value, 10, 64)
		return err == nil && s.inRange(float64(n))
	case "number":
		n, err := strconv.ParseFloat(value, 64)
		return err == nil && !math.IsNaN(n) && s.inRange(n)
	}
	return s.Enum == nil || slices.Contains(s.Enum, value)
}

func (s *schema) inRange(n float64) bool {
	return (s.Minimum == nil || n >= *s.Minimum) && (s.Maximum == nil || n <= *s.Maximum)
}

// describe says what the schema takes, to follow "must be".
func (s *schema) describe() string {
	text := "a number"
	switch s.Type {
	case "boolean":
		return "true or false"
	case "string":
		return "one of: " + strings.Join(s.Enum, ", ")
	case "integer":
		text = "a whole number"
	}
	if s.Minimum != nil {
		text += fmt.Sprintf(" from %v", *s.Minimum)
	}
	if s.Maximum != nil {
		text += fmt.Sprintf(" to %v", *s.Maximum)
	}
	return text
}
