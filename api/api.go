// Package api is Berth's HTTP contract in Go: the wire types and a client.
// All files named *.gen.* come from openapi.yaml at the root of
// the repository, by go generate.
//
// Start with [Connect]. Its client returns every refusal as a [*Problem].
package api

import _ "embed" // for Contract

//go:generate go tool oapi-codegen -config codegen/types.yaml ../openapi.yaml
//go:generate go tool oapi-codegen -config codegen/client.yaml ../openapi.yaml
//go:generate go tool oapi-codegen -config codegen/successes.yaml ../openapi.yaml
//go:generate go generate ../service/internal/contract
//go:generate cp ../openapi.yaml openapi.gen.yaml

// Contract is openapi.yaml. It is embedded from a copy, as go:embed cannot
// reach a parent directory.
//
//go:embed openapi.gen.yaml
var Contract string
