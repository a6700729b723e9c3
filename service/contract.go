package service

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"example.com/berth/api"
)

// An operation is what the contract says of one method on one path.
type operation struct {
	ID         string                `yaml:"operationId"`
	Parameters []parameter           `yaml:"parameters"`
	Security   []map[string][]string `yaml:"security"`
}

// role returns the role that the operation needs. Unless the contract says
// plainly that less will do, that is the highest.
func (op *operation) role() role {
	switch {
	case op.Security != nil && len(op.Security) == 0:
		return anyone
	case len(op.Security) == 1 && slices.Equal(op.Security[0]["bearer"], []string{"read"}):
		return reader
	}
	return writer
}

type parameter struct {
	Ref      string `yaml:"$ref"`
	Name     string
	In       string
	Required bool
	Schema   schema
}

type schema struct {
	Ref              string `yaml:"$ref"`
	Type             any
	Enum             []string
	Minimum, Maximum *float64
}

// contract is as much of OpenAPI as the service acts on.
type contract struct {
	Security []map[string][]string
	Paths    map[string]struct {
		Parameters             []parameter
		Get, Post, Put, Delete *operation
	}
	Components struct {
		Parameters map[string]parameter
		Schemas    map[string]schema
	}
}

// readOperations returns the operations by method and path, as in "GET /sets",
// each with its own query parameters and those that it inherits.
func readOperations() (map[string]*operation, error) {
	var c contract
	if err := yaml.NewDecoder(strings.NewReader(api.Contract)).Decode(&c); err != nil {
		return nil, err
	}
	operations := map[string]*operation{}
	for route, item := range c.Paths {
		for method, op := range map[string]*operation{"GET": item.Get, "POST": item.Post, "PUT": item.Put, "DELETE": item.Delete} {
			if op == nil {
				continue
			}
			if op.Security == nil {
				op.Security = c.Security
			}
			op.Parameters = c.inQuery(slices.Concat(item.Parameters, op.Parameters))
			operations[method+" "+route] = op
		}
	}
	return operations, nil
}

// inQuery follows references, and leaves out the parameters of the path.
func (c *contract) inQuery(parameters []parameter) (query []parameter) {
	for _, p := range parameters {
		if p.Ref != "" {
			p = c.Components.Parameters[path.Base(p.Ref)]
		}
		if p.Schema.Ref != "" {
			p.Schema = c.Components.Schemas[path.Base(p.Schema.Ref)]
		}
		if p.In == "query" {
			query = append(query, p)
		}
	}
	slices.SortFunc(query, func(a, b parameter) int { return cmp.Compare(a.Name, b.Name) })
	return query
}
