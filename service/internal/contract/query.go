package contract

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"github.com/go-chi/chi/v5"
	"github.com/oapi-codegen/runtime"

	"example.com/berth/api"
	"example.com/berth/service/internal/problem"
	"example.com/berth/service/internal/transport"
)

const maxParameters = 10_000

// parseQuery returns a query in which each value is of a known parameter, is of
// its type and within its range, and is repeated only if that is a list; and in
// which no required one is missing.
func (op *operation) parseQuery(raw string) (url.Values, error) {
	query, err := url.ParseQuery(raw)
	switch {
	case strings.Count(raw, "&") >= maxParameters:
		return nil, problem.New(api.TooLarge, "", "the query has more than the limit of %d parameters; send many keys in the body of a POST", maxParameters)
	case strings.Contains(raw, ";"): // Some programs take it for &.
		return nil, problem.Invalid("", "the query has a semicolon; write it as %%3B")
	case err != nil:
		return nil, problem.Invalid("", "the query has an %v; write %% as %%25", err)
	}
	known := 0
	for i := range op.Parameters {
		values := query[op.Parameters[i].Name]
		known += min(1, len(values))
		if err == nil {
			err = op.Parameters[i].check(values)
		}
	}
	if known < len(query) {
		return nil, op.unknown(query)
	}
	return query, err
}

func (p *parameter) check(values []string) error {
	switch {
	case len(values) == 0 && p.Required:
		return problem.Invalid(p.Name, "the parameter %s is missing; add it to the query", p.Name)
	case len(values) == 0, p.Schema.Type == "array":
		return nil
	case len(values) > 1:
		return problem.Invalid(p.Name, "the parameter %s is repeated; give it once", p.Name)
	case !p.Schema.takesText(values[0]):
		return problem.Invalid(p.Name, "%s is %.64q, but must be %s", p.Name, values[0], p.Schema.describe())
	}
	return nil
}

// unknown refuses the first parameter that the operation does not take.
func (op *operation) unknown(query url.Values) error {
	var takes []string
	for _, p := range op.Parameters {
		takes = append(takes, p.Name)
		delete(query, p.Name)
	}
	name := slices.Min(slices.Collect(maps.Keys(query)))
	return problem.Invalid(fmt.Sprintf("%.64s", name), "unknown parameter %.64q; this operation takes %s", name, cmp.Or(strings.Join(takes, ", "), "none"))
}

func bindQuery(r *transport.Request, name string, required bool, to any) error {
	return runtime.BindQueryParameter("form", true, required, name, r.Query, to)
}

func bindPath(r *transport.Request, name string, to any) error {
	value := chi.URLParam(r.Request, name)
	// chi matches the escaped path only where that differs from the usual escaping.
	options := runtime.BindStyledParameterOptions{ParamLocation: runtime.ParamLocationPath, Required: true, ValueIsUnescaped: r.URL.RawPath == ""}
	if runtime.BindStyledParameterWithOptions("simple", name, value, to, options) == nil {
		return nil
	}
	if _, isText := to.(*string); isText {
		return problem.Invalid(name, "the %s in the path is missing", name)
	}
	return problem.Invalid(name, "the %s in the path must be a whole number, or active", name)
}
