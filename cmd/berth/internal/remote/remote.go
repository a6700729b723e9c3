// Package remote is what the commands ask of a server, over the generated
// client. A refusal is an [*api.Problem], whose type errors.Is matches.
package remote

import (
	"cmp"
	"context"
	"errors"
	"net/http"

	"example.com/berth/api"
	"example.com/berth/cmd/berth/internal/exit"
	"example.com/berth/cmd/berth/internal/token"
	"example.com/berth/registry/topology"
)

// A Client talks to one server.
type Client struct {
	API *api.ClientWithResponses
}

// A Server says how to reach a server.
type Server struct {
	URL   string
	Token token.Source
}

// Connect returns a Client. It sends nothing yet.
func (s Server) Connect() (*Client, error) {
	secret, err := s.Token.Read()
	if err != nil {
		return nil, err
	}
	client, err := api.Connect(s.URL, secret, api.WithHTTPClient(&http.Client{Transport: timeoutTransport{http.DefaultTransport}}))
	if err != nil {
		return nil, exit.Usagef("%w", err)
	}
	return &Client{API: client}, nil
}

const listSets = "'berth sets' lists the sets"

// ifMissing adds a hint to an error that says that something does not exist.
func ifMissing(err error, hint string) error {
	if errors.Is(err, api.NotFound) {
		return exit.WithHint(err, "%s", hint)
	}
	return err
}

// Set returns a set's record.
func (c *Client) Set(ctx context.Context, set string) (*api.Set, error) {
	reply, err := c.API.GetSetWithResponse(ctx, set, nil)
	if err != nil {
		return nil, ifMissing(err, listSets)
	}
	return reply.JSON200, nil
}

// Version returns a stored version with any table, or for 0 the active one with the set's revision.
func (c *Client) Version(ctx context.Context, set string, number int64) (*api.Version, error) {
	if number == 0 {
		reply, err := c.API.GetActiveVersionWithResponse(ctx, set, &api.GetActiveVersionParams{Table: new(true)})
		if err != nil {
			return nil, ifMissing(err, listSets)
		}
		return reply.JSON200, nil
	}
	reply, err := c.API.GetVersionWithResponse(ctx, set, number, &api.GetVersionParams{Table: new(true)})
	if err != nil {
		return nil, ifMissing(err, "'berth history "+set+"' lists the versions, and "+listSets)
	}
	return reply.JSON200, nil
}

// Store stores a version.
func (c *Client) Store(ctx context.Context, set string, t topology.Topology, params api.StoreVersionParams) (*api.Version, error) {
	reply, err := c.API.StoreVersionWithResponse(ctx, set, &params, t)
	if err != nil {
		return nil, err
	}
	return cmp.Or(reply.JSON201, reply.JSON200), nil
}

// Activate changes which version is active.
func (c *Client) Activate(ctx context.Context, set string, request api.ActivationRequest) (*api.Set, error) {
	reply, err := c.API.ActivateWithResponse(ctx, set, request)
	if err != nil {
		return nil, err
	}
	return reply.JSON200, nil
}

// Delete removes a set, if it is still at the revision.
func (c *Client) Delete(ctx context.Context, set string, revision int64) error {
	_, err := c.API.DeleteSetWithResponse(ctx, set, &api.DeleteSetParams{Expect: revision})
	return err
}
