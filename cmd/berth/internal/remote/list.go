package remote

import (
	"context"
	"math"

	"example.com/berth/api"
)

// maxPage is the most entries that a server puts on a page.
const maxPage = 1000

// Sets returns every set, by name.
func (c *Client) Sets(ctx context.Context) ([]api.Set, error) {
	sets, _, err := collect(0, func(after *string, size *int) ([]api.Set, string, error) {
		reply, err := c.API.ListSetsWithResponse(ctx, &api.ListSetsParams{After: after, Limit: size})
		if err != nil {
			return nil, "", err
		}
		return reply.JSON200.Sets, reply.JSON200.Next, nil
	})
	return sets, err
}

// Versions returns a set's newest versions: limit of them, or all for 0.
func (c *Client) Versions(ctx context.Context, set string, limit int) (api.VersionPage, error) {
	versions, next, err := collect(limit, func(before *int64, size *int) ([]api.VersionSummary, int64, error) {
		reply, err := c.API.ListVersionsWithResponse(ctx, set, &api.ListVersionsParams{Before: before, Limit: size})
		if err != nil {
			return nil, 0, err
		}
		return reply.JSON200.Versions, reply.JSON200.Next, nil
	})
	return api.VersionPage{Versions: versions, Next: next}, err
}

// Activations returns a set's newest activations: limit of them, or all for 0.
func (c *Client) Activations(ctx context.Context, set string, limit int) (api.ActivationPage, error) {
	activations, next, err := collect(limit, func(before *int64, size *int) ([]api.Activation, int64, error) {
		reply, err := c.API.ListActivationsWithResponse(ctx, set, &api.ListActivationsParams{Before: before, Limit: size})
		if err != nil {
			return nil, 0, err
		}
		return reply.JSON200.Activations, reply.JSON200.Next, nil
	})
	return api.ActivationPage{Activations: activations, Next: next}, err
}

// collect joins pages until it has limit entries, or all of them for 0. The
// cursor that it returns is zero when none are left.
func collect[Entry any, Cursor comparable](limit int, page func(from *Cursor, size *int) ([]Entry, Cursor, error)) ([]Entry, Cursor, error) {
	if limit == 0 {
		limit = math.MaxInt
	}
	var (
		all  []Entry
		from *Cursor
		end  Cursor
	)
	for {
		entries, next, err := page(from, new(min(limit-len(all), maxPage)))
		all = append(all, entries...)
		if err != nil || next == end || len(all) >= limit {
			return all, next, err
		}
		from = &next
	}
}
