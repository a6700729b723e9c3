package service

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"example.com/berth/api"
)

// maxParameters is as many as net/url parses.
const maxParameters = 10_000

// parseQuery holds a query against the operation's parameters. In what it
// returns, each is known, is present if required, is repeated only if it is a
// list, and is of its type and within its range.
func (op *operation) parseQuery(raw string) (url.Values, error) {
	query, err := url.ParseQuery(raw)
	if err != nil {
		if strings.Count(raw, "&") >= maxParameters {
			return nil, problemf(api.TooLarge, "", "the query has more than the limit of %d parameters; send many keys in the body of a POST", maxParameters)
		}
		return nil, invalidf("", "the query cannot be read (%v); write %% as %%25 and ; as %%3B", err)
	}
	known, missing := 0, ""
	for i := range op.Parameters {
		p := &op.Parameters[i]
		values, given := query[p.Name]
		switch {
		case given:
			known++
			if err := p.check(values); err != nil {
				return nil, err
			}
		case p.Required:
			missing = p.Name
		}
	}
	if known < len(query) {
		return nil, op.unknown(query)
	}
	if missing != "" {
		return nil, invalidf(missing, "the parameter %s is missing; add it to the query", missing)
	}
	return query, nil
}

// unknown names the first parameter of the query that the operation lacks.
func (op *operation) unknown(query url.Values) error {
	var names []string
	for _, p := range op.Parameters {
		names = append(names, p.Name)
		delete(query, p.Name)
	}
	name, takes := slices.Min(slices.Collect(maps.Keys(query))), "none"
	if len(names) > 0 {
		takes = strings.Join(names, ", ")
	}
	return invalidf(fmt.Sprintf("%.64s", name), "unknown parameter %.64q; this operation takes %s", name, takes)
}

func (p *parameter) check(values []string) error {
	switch {
	case p.Schema.Type == "array":
		return nil
	case len(values) > 1:
		return invalidf(p.Name, "the parameter %s is given %d times; give it once", p.Name, len(values))
	case !p.Schema.takes(values[0]):
		return invalidf(p.Name, "%s is %.64q, but must be %s", p.Name, values[0], p.Schema.describe())
	}
	return nil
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
