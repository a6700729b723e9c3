package servicetest

import (
	"fmt"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/go-json-experiment/json"
)

// An Operation is one of the contract's, with a request made of its examples.
type Operation struct {
	*openapi3.Operation
	Method string
	Target string // the path, a question mark and the query
	Body   string // JSON, or empty
}

// Operations returns all of the contract's, in order of id.
func Operations(t testing.TB) (operations []Operation) {
	t.Helper()
	for path, item := range Contract(t).Paths.Map() {
		for method, op := range item.Operations() {
			target := exampleTarget(path, slices.Concat(item.Parameters, op.Parameters))
			operations = append(operations, Operation{op, method, target, exampleBody(t, op)})
		}
	}
	slices.SortFunc(operations, func(a, b Operation) int { return strings.Compare(a.OperationID, b.OperationID) })
	return operations
}

func exampleTarget(path string, parameters openapi3.Parameters) string {
	query := url.Values{}
	for _, parameter := range parameters {
		p := parameter.Value
		values, isList := p.Example.([]any)
		if !isList && p.Example != nil {
			values = []any{p.Example}
		}
		for _, value := range values {
			if p.In == openapi3.ParameterInPath {
				path = strings.Replace(path, "{"+p.Name+"}", fmt.Sprint(value), 1)
			} else {
				query.Add(p.Name, fmt.Sprint(value))
			}
		}
	}
	return path + "?" + query.Encode()
}

func exampleBody(t testing.TB, op *openapi3.Operation) string {
	t.Helper()
	if op.RequestBody == nil {
		return ""
	}
	content := op.RequestBody.Value.Content["application/json"]
	example := content.Example
	if named := content.Examples[op.OperationID]; named != nil {
		example = named.Value.Value
	}
	body, err := json.Marshal(example)
	if example == nil || err != nil {
		t.Fatalf("%s needs an example of its body (%v)", op.OperationID, err)
	}
	return string(body)
}
