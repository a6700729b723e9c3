package nodefile

import (
	"regexp"
	"strconv"
	"strings"

	"example.com/berth/service/placement"
)

// The functions here type a value by the field that holds it, never by how it
// looks, so that a node can be named 010 or no. What does not fit the field is
// left as text, for the parser to refuse.

var (
	decimal = regexp.MustCompile(`^[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?$`)
	zero    = regexp.MustCompile(`^[+-]?[0.]+([eE].*)?$`)
)

func asText(text string) any { return text }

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

// nodeFields types each plain field of a node.
var nodeFields = map[string]func(string) any{
	"name": asText, "weight": asNumber, "zone": asText, "address": asText, "down": asBool, "id": asNumber,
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
