// Package problem turns errors into the problem documents of the API.
package problem

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"example.com/berth/api"
	"example.com/berth/registry"
	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/admission"
	"example.com/berth/service/internal/catalog"
	"example.com/berth/service/keyio"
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
	api.RolloutInProgress:    http.StatusConflict,
	api.WrongPhase:           http.StatusConflict,
	api.NotSettled:           http.StatusConflict,
	api.Protected:            http.StatusConflict,
	api.Evicted:              http.StatusConflict,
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
	{registry.ErrInRollout, api.RolloutInProgress, ""},
	{registry.ErrWrongPhase, api.WrongPhase, ""},
	{registry.ErrNotSettled, api.NotSettled, ""},
	{registry.ErrProtected, api.Protected, "at_once"},
	{registry.ErrNoChange, api.InvalidRequest, "to"},
	{registry.ErrBadProgress, api.InvalidRequest, "progress"},
	{registry.ErrBadClientName, api.InvalidRequest, "name"},
	{registry.ErrBadRevision, api.InvalidRequest, "revision"},
	{registry.ErrTooManyClients, api.TooLarge, "name"},
	{registry.ErrNoClient, api.NotFound, "name"},
	{registry.ErrEvicted, api.Evicted, "name"},
	{registry.ErrNameTaken, api.Evicted, "ticket"},
	{registry.ErrUnavailable, api.Unavailable, ""},
	{registry.ErrCannotWrite, api.CannotWrite, ""},
	{registry.ErrDamaged, api.Damaged, ""},
	{admission.ErrBusy, api.Overloaded, ""},
	{admission.ErrTooLarge, api.TooLarge, ""},
	{context.Canceled, api.Timeout, ""}, // The client has left, so this is only counted.
}

// New returns a problem about a parameter or field, which may be "".
func New(kind api.ProblemType, field, format string, args ...any) *api.Problem {
	words := strings.ReplaceAll(Name(kind), "-", " ")
	return &api.Problem{
		Type: kind, Title: strings.ToUpper(words[:1]) + words[1:], Status: statuses[kind],
		Detail: fmt.Sprintf(format, args...), Field: field,
	}
}

// Invalid is New for the commonest type.
func Invalid(field, format string, args ...any) *api.Problem {
	return New(api.InvalidRequest, field, format, args...)
}

// Name returns the last part of a problem's type, such as "not-found".
func Name(kind api.ProblemType) string {
	return string(kind[strings.LastIndexByte(string(kind), ':')+1:])
}

// Of returns the problem that an error stands for.
func Of(err error) *api.Problem {
	if problem, ok := errors.AsType[*api.Problem](err); ok {
		return problem
	}
	if bad, ok := errors.AsType[*topology.Error](err); ok && slices.Contains([]string{"keys", "sizes", "set", "node", "rebalance"}, bad.Field) { // The question is at fault.
		return Invalid(bad.Field, "%v", err)
	} else if ok {
		return New(api.InvalidTopology, bad.Field, "%v", err)
	}
	if _, ok := errors.AsType[*preview.BudgetError](err); ok {
		return New(api.OverBudget, "max_moved", "%v", err)
	}
	if _, ok := errors.AsType[*catalog.BehindError](err); ok {
		return New(api.Unavailable, "min_revision", "%v", err)
	}
	if bad, ok := errors.AsType[*keyio.Error](err); ok {
		return ofKeys(bad)
	}
	for _, cause := range causes {
		if errors.Is(err, cause.err) {
			return New(cause.kind, cause.field, "%v", err)
		}
	}
	return New(api.Internal, "", "%v", err)
}

func ofKeys(bad *keyio.Error) *api.Problem {
	switch {
	case errors.Is(bad, keyio.ErrTooLarge):
		return New(api.TooLarge, bad.Field, "%v", bad)
	case errors.Is(bad, keyio.ErrBinary):
		return Invalid(bad.Field, "%v; to send keys of any bytes, use encoding=base64", bad)
	case errors.Is(bad, keyio.ErrNotObject):
		return Invalid("", "%v; to send one key a line, use Content-Type: text/plain", bad)
	}
	return Invalid(bad.Field, "%v", bad)
}

// Names returns the [Name] of every type.
func Names() (names []string) {
	for kind := range statuses {
		names = append(names, Name(kind))
	}
	return names
}
