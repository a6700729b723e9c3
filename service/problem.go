package service

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"example.com/berth/api"
	"example.com/berth/registry"
	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/memory"
	"example.com/berth/service/preview"
)

// statuses gives each type of problem its status.
var statuses = map[api.ProblemType]int{
	api.InvalidRequest:       http.StatusBadRequest,
	api.InvalidTopology:      http.StatusBadRequest,
	api.Unauthorized:         http.StatusUnauthorized,
	api.Forbidden:            http.StatusForbidden,
	api.NotFound:             http.StatusNotFound,
	api.MethodNotAllowed:     http.StatusMethodNotAllowed,
	api.NotAcceptable:        http.StatusNotAcceptable,
	api.Timeout:              http.StatusRequestTimeout,
	api.StaleRevision:        http.StatusConflict,
	api.OverBudget:           http.StatusConflict,
	api.NoRollback:           http.StatusConflict,
	api.TooLarge:             http.StatusRequestEntityTooLarge,
	api.UnsupportedMediaType: http.StatusUnsupportedMediaType,
	api.Internal:             http.StatusInternalServerError,
	api.Damaged:              http.StatusInternalServerError,
	api.Overloaded:           http.StatusServiceUnavailable,
	api.Unavailable:          http.StatusServiceUnavailable,
	api.CannotWrite:          http.StatusInsufficientStorage,
}

// causes gives the errors of other packages their type and field.
var causes = []struct {
	err   error
	kind  api.ProblemType
	field string
}{
	{registry.ErrBadName, api.InvalidRequest, "set"},
	{registry.ErrBadComment, api.InvalidRequest, "comment"},
	{registry.ErrTooLarge, api.TooLarge, ""},
	{registry.ErrNoSet, api.NotFound, "set"},
	{registry.ErrNoVersion, api.NotFound, ""},
	{registry.ErrStale, api.StaleRevision, "expect"},
	{registry.ErrNoRollback, api.NoRollback, "rollback"},
	{registry.ErrUnavailable, api.Unavailable, ""},
	{registry.ErrCannotWrite, api.CannotWrite, ""},
	{registry.ErrDamaged, api.Damaged, ""},
	{memory.ErrBusy, api.Overloaded, ""},
	{memory.ErrTooLarge, api.TooLarge, ""},
	{context.Canceled, api.Timeout, ""}, // The client has left, so this is only counted.
}

// problemf returns a problem about a parameter or field, which may be "".
func problemf(kind api.ProblemType, field, format string, args ...any) *api.Problem {
	words := strings.ReplaceAll(nameOf(kind), "-", " ")
	return &api.Problem{
		Type: kind, Title: strings.ToUpper(words[:1]) + words[1:], Status: statuses[kind],
		Detail: fmt.Sprintf(format, args...), Field: field,
	}
}

// invalidf is problemf for the commonest type.
func invalidf(field, format string, args ...any) *api.Problem {
	return problemf(api.InvalidRequest, field, format, args...)
}

// nameOf returns the last part of a problem's type, such as "not-found".
func nameOf(kind api.ProblemType) string {
	return string(kind[strings.LastIndexByte(string(kind), ':')+1:])
}

func problemOf(err error) *api.Problem {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem
	}
	if bad, ok := errors.AsType[*topology.Error](err); ok {
		return problemf(api.InvalidTopology, bad.Field, "%v", err)
	}
	if _, ok := errors.AsType[*preview.BudgetError](err); ok {
		return problemf(api.OverBudget, "max_moved", "%v", err)
	}
	// The query has been checked by then, which leaves the numbers in paths.
	if bad, ok := errors.AsType[*api.InvalidParamFormatError](err); ok {
		return invalidf(bad.ParamName, "the %s in the path must be a whole number, or active", bad.ParamName)
	}
	for _, cause := range causes {
		if errors.Is(err, cause.err) {
			return problemf(cause.kind, cause.field, "%v", err)
		}
	}
	return problemf(api.Internal, "", "%v", err)
}

// fail answers with err as a problem. If the reply has begun, it breaks the
// connection instead, so that the client cannot take a part for the whole.
func (s *Server) fail(w http.ResponseWriter, r *http.Request, err error) {
	x, problem := exchangeOf(w), problemOf(err)
	if x.status != 0 {
		s.metrics.refusals.WithLabelValues("broken-off").Inc()
		panic(http.ErrAbortHandler)
	}
	s.metrics.refusals.WithLabelValues(nameOf(problem.Type)).Inc()

	header := w.Header()
	switch {
	case problem.Status == http.StatusUnauthorized:
		header.Set("WWW-Authenticate", `Bearer realm="berth"`)
	case problem.Status == http.StatusServiceUnavailable:
		header.Set("Retry-After", "1")
	case problem.Status >= http.StatusInternalServerError:
		s.log.Error("request failed", "operation", x.meter.operation, "error", err, "client", r.RemoteAddr)
	}
	if x.unread {
		// For discardBody: net/http would otherwise give up on the body now.
		_ = http.NewResponseController(w).EnableFullDuplex()
		header.Set("Connection", "close")
	}
	body, _ := json.Marshal(problem, jsontext.AllowInvalidUTF8(true)) // It is all strings and a number.
	header.Set("Content-Type", "application/problem+json")
	header.Set("Content-Length", strconv.Itoa(len(body)+1))
	header.Set("X-Content-Type-Options", "nosniff")
	w.WriteHeader(problem.Status)
	_, _ = w.Write(append(body, '\n')) // Nobody is left to tell.
}

// answer replies with a value as JSON, or with err if that is not nil.
func (s *Server) answer(w http.ResponseWriter, r *http.Request, status int, value any, err error) {
	if err == nil {
		w.Header().Set("Content-Type", "application/json")
		w.WriteHeader(status)
		// An encoder streams, and ends the value with a newline.
		err = json.MarshalEncode(jsontext.NewEncoder(w, json.Deterministic(true)), value)
	}
	if err != nil {
		s.fail(w, r, err)
	}
}
