package contract

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// A schema is the part of JSON Schema that is checked. An object that lists
// properties takes no others.
type schema struct {
	Ref              string `yaml:"$ref"`
	Type             any
	Enum             []string
	Minimum, Maximum *float64
	Items            *schema
	Properties       map[string]*schema
	Required         []string
}

// takesText reports whether the value of a query parameter fits the schema.
func (s *schema) takesText(value string) bool {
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

// takesJSON is takesText for a decoded value, whose parts it does not look at.
// No schema takes null, which would pass for a field left out and so switch its check off.
func (s *schema) takesJSON(value any) bool {
	switch value := value.(type) {
	case bool:
		return s.Type == "boolean"
	case string:
		return s.Type == "string" && s.takesText(value)
	case float64:
		whole := value == math.Trunc(value) && math.Abs(value) < 1<<53
		return (s.Type == "number" || s.Type == "integer" && whole) && s.inRange(value)
	case []any:
		return s.Type == "array"
	case map[string]any:
		return s.Type == "object"
	}
	return false
}

func (s *schema) inRange(n float64) bool {
	return (s.Minimum == nil || n >= *s.Minimum) && (s.Maximum == nil || n <= *s.Maximum)
}

var typeNames = map[any]string{
	"boolean": "true or false", "string": "a string", "number": "a number", "integer": "a whole number",
	"array": "a list", "object": "a JSON object",
}

// describe says what the schema takes, to follow "must be".
func (s *schema) describe() string {
	if s.Enum != nil {
		return "one of: " + strings.Join(s.Enum, ", ")
	}
	text := typeNames[s.Type]
	if s.Minimum != nil {
		text += fmt.Sprintf(" from %v", *s.Minimum)
	}
	if s.Maximum != nil {
		text += fmt.Sprintf(" to %v", *s.Maximum)
	}
	return text
}
