package servicetest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"net/http"
	"sync"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"
	"github.com/getkin/kin-openapi/openapi3filter"
	"github.com/getkin/kin-openapi/routers"
	"github.com/getkin/kin-openapi/routers/gorillamux"
	"github.com/go-json-experiment/json"

	"example.com/berth/api"
)

// maxChecked is the largest body that is held against its schema, which is slow.
// Of a larger reply, the status and headers are checked.
const maxChecked = 256 << 10

// Contract returns openapi.yaml, with objects closed to fields that it does not
// list. The caller must not change it.
func Contract(t testing.TB) *openapi3.T {
	t.Helper()
	contract, err := loadContract()
	if err != nil {
		t.Fatalf("loading the contract: %v", err)
	}
	return contract
}

var loadContract = sync.OnceValues(func() (*openapi3.T, error) {
	contract, err := openapi3.NewLoader().LoadFromData([]byte(api.Contract))
	if err != nil {
		return nil, err
	}
	for _, schema := range contract.Components.Schemas {
		if schema.Value.Properties != nil {
			schema.Value.AdditionalProperties.Has = new(false)
		}
	}
	openapi3filter.RegisterBodyDecoder("text/tab-separated-values", openapi3filter.PlainBodyDecoder)
	return contract, nil
})

func holdToContract(t testing.TB, next http.Handler) http.Handler {
	t.Helper()
	contract := Contract(t)
	router, err := gorillamux.NewRouter(contract)
	if err != nil {
		t.Fatal(err)
	}
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reply := &recorder{ResponseWriter: w, status: http.StatusOK}
		next.ServeHTTP(reply, r)
		var err error
		if route, _, noRoute := router.FindRoute(r); noRoute == nil {
			err = reply.checkOperation(r, route)
		}
		if reply.status >= http.StatusBadRequest {
			err = errors.Join(err, reply.checkProblem(contract))
		}
		if err != nil {
			t.Errorf("the reply to %s %.200s breaks the contract: %.2000v\n%d %.500s", r.Method, r.URL, err, reply.status, &reply.body)
		}
	})
}

// A recorder passes a reply on, and keeps its start.
type recorder struct {
	http.ResponseWriter
	status int
	body   bytes.Buffer
}

func (w *recorder) Unwrap() http.ResponseWriter { return w.ResponseWriter }

func (w *recorder) WriteHeader(status int) {
	w.status = status
	w.ResponseWriter.WriteHeader(status)
}

func (w *recorder) Write(p []byte) (int, error) {
	if w.body.Len() <= maxChecked {
		w.body.Write(p)
	}
	return w.ResponseWriter.Write(p)
}

func (w *recorder) checkOperation(r *http.Request, route *routers.Route) error {
	return openapi3filter.ValidateResponse(r.Context(), &openapi3filter.ResponseValidationInput{
		RequestValidationInput: &openapi3filter.RequestValidationInput{Request: r, Route: route},
		Status:                 w.status,
		Header:                 w.Header(),
		Body:                   io.NopCloser(bytes.NewReader(w.body.Bytes())),
		Options:                &openapi3filter.Options{IncludeResponseStatus: true, ExcludeResponseBody: w.body.Len() > maxChecked},
	})
}

// checkProblem checks an error from any path, even one that the contract lacks.
func (w *recorder) checkProblem(contract *openapi3.T) error {
	var problem map[string]any
	if err := json.Unmarshal(w.body.Bytes(), &problem); err != nil {
		return err
	}
	if form := w.Header().Get("Content-Type"); form != "application/problem+json" || problem["status"] != float64(w.status) {
		return fmt.Errorf("it is %s, with the status %v inside", form, problem["status"])
	}
	return contract.Components.Schemas["Problem"].Value.VisitJSON(problem)
}
