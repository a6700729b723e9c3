package remote

import (
	"context"
	"errors"
	"net/http"

	"example.com/berth/api"
)

// SetRollout starts a rollout, or shifts it.
func (c *Client) SetRollout(ctx context.Context, set string, request api.RolloutRequest) (*api.Set, error) {
	reply, err := c.API.SetRolloutWithResponse(ctx, set, request)
	if err != nil {
		return nil, err
	}
	return reply.JSON200, nil
}

// FinishRollout ends the writes to the old side.
func (c *Client) FinishRollout(ctx context.Context, set string, request api.StepRequest) (*api.Set, error) {
	reply, err := c.API.FinishRolloutWithResponse(ctx, set, request)
	if err != nil {
		return nil, err
	}
	return reply.JSON200, nil
}

// AbortRollout ends the writes to the new side.
func (c *Client) AbortRollout(ctx context.Context, set string, request api.StepRequest) (*api.Set, error) {
	reply, err := c.API.AbortRolloutWithResponse(ctx, set, request)
	if err != nil {
		return nil, err
	}
	return reply.JSON200, nil
}

// CloseRollout removes a finished or aborted rollout.
func (c *Client) CloseRollout(ctx context.Context, set string, request api.StepRequest) (*api.Set, error) {
	reply, err := c.API.CloseRolloutWithResponse(ctx, set, &api.CloseRolloutParams{Expect: request.Expect, Comment: &request.Comment})
	if err != nil {
		return nil, err
	}
	return reply.JSON200, nil
}

// Clients returns a set's named clients, laggards first: limit of them, or all for 0.
func (c *Client) Clients(ctx context.Context, set string, limit int) (page api.ClientPage, err error) {
	clients, next, err := collect(limit, func(after *string, size *int) ([]api.ClientStatus, string, error) {
		reply, err := c.API.ListClientsWithResponse(ctx, set, &api.ListClientsParams{After: after, Limit: size})
		if err != nil {
			return nil, "", ifMissing(err, listSets)
		}
		if after == nil {
			page = *reply.JSON200
		}
		return reply.JSON200.Clients, reply.JSON200.Next, nil
	})
	page.Clients, page.Next = clients, next
	return page, err
}

// Evict takes a client's name away, so that rollouts no longer wait for it.
func (c *Client) Evict(ctx context.Context, set, name string) error {
	_, err := c.API.RemoveClientWithResponse(ctx, set, name, nil)
	return ifMissing(err, "'berth clients "+set+"' lists the clients")
}

// Transient reports whether a call that failed may succeed if it is made again,
// and may have been carried out all the same.
func Transient(err error) bool {
	problem, refused := errors.AsType[*api.Problem](err)
	return err != nil && (!refused || problem.Status >= 500 || problem.Status == http.StatusTooManyRequests)
}
