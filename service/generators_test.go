package service_test

import (
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"example.com/berth/api"
	"example.com/berth/service/servicetest"
)

// These shapes are valid OpenAPI, but ogen stops at them, or orval makes a
// client that sends the wrong request.
func TestContractSuitsTheGenerators(t *testing.T) {
	for path, item := range servicetest.Contract(t).Paths.Map() {
		if len(item.Parameters) > 0 {
			t.Errorf("%s: orval drops a path's parameters; list them in each operation", path)
		}
	}
	for _, op := range servicetest.Operations(t) {
		for status := range op.Responses.Map() {
			if strings.HasSuffix(status, "XX") {
				t.Errorf("%s: orval takes %s for a number; use default", op.OperationID, status)
			}
		}
		if op.Responses.Default() == nil {
			t.Errorf("%s needs the default response, Error", op.OperationID)
		}
		if op.RequestBody != nil && len(op.RequestBody.Value.Content) > 1 {
			t.Errorf("%s: orval sends no Content-Type for a body of two types; tell of the second in the description", op.OperationID)
		}
		for _, p := range op.Parameters {
			if p.Value.Schema.Value.Type.Is(openapi3.TypeArray) && p.Value.Explode == nil {
				t.Errorf("%s: orval joins the values of %s with commas; add explode: true", op.OperationID, p.Value.Name)
			}
		}
	}
	if strings.Contains(api.Contract, " type: [") {
		t.Error("ogen stops at a schema with several types; use oneOf")
	}
	for name := range servicetest.Contract(t).Components.Schemas {
		if name == "Option" || name == "Client" || name == "Server" || name == "Handler" {
			t.Errorf("ogen has a type %s of its own; give the schema another name", name)
		}
	}
}
