package service

import (
	"fmt"

	"example.com/berth/api"
	"example.com/berth/registry"
	"example.com/berth/service/internal/catalog"
	"example.com/berth/service/internal/problem"
	"example.com/berth/service/internal/transport"
)

func (h *handlers) SetRollout(r *transport.Request, name string, body api.RolloutRequest) error {
	switch {
	case (body.To == nil) == (body.Progress == nil):
		return problem.Invalid("to", `give either the version to start a rollout to, as in {"to": 2}, or its progress, as in {"progress": 0.25}`)
	case body.To != nil:
		set, err := h.catalog.StartRollout(r.Lease, name, *body.To, body.Up, catalog.WriteOptions{Comment: body.Comment, Expect: body.Expect, MaxMoved: body.MaxMoved})
		return h.replyChanged(r, "started a rollout", set, err)
	case body.MaxMoved != nil:
		return problem.Invalid("max_moved", "max_moved goes with to, when a rollout starts")
	case body.Up != nil:
		return problem.Invalid("up", "up goes with to, when a rollout starts")
	}
	set, err := h.registry.ShiftRollout(r.Context(), name, *body.Progress, registry.WriteOptions{Comment: body.Comment, Expect: body.Expect})
	return h.replyChanged(r, "shifted a rollout", set, h.catalog.Written(r.Context(), set, err))
}

func (h *handlers) FinishRollout(r *transport.Request, name string, body api.StepRequest) error {
	set, err := h.registry.FinishRollout(r.Context(), name, registry.WriteOptions{Comment: body.Comment, Expect: body.Expect})
	return h.replyChanged(r, "finished a rollout", set, h.catalog.Written(r.Context(), set, err))
}

func (h *handlers) AbortRollout(r *transport.Request, name string, body api.StepRequest) error {
	set, err := h.registry.AbortRollout(r.Context(), name, registry.WriteOptions{Comment: body.Comment, Expect: body.Expect})
	return h.replyChanged(r, "aborted a rollout", set, h.catalog.Written(r.Context(), set, err))
}

func (h *handlers) CloseRollout(r *transport.Request, name string, params api.CloseRolloutParams) error {
	set, err := h.registry.CloseRollout(r.Context(), name, registry.WriteOptions{Comment: valueOr(params.Comment, ""), Expect: params.Expect})
	return h.replyChanged(r, "closed a rollout", set, h.catalog.Written(r.Context(), set, err))
}

func (h *handlers) PatchNodes(r *transport.Request, name string, body api.NodesRequest) error {
	if len(body.Nodes) == 0 {
		return problem.Invalid("nodes", `there are no nodes to change; send a body such as {"nodes": [{"name": "a", "down": true}]}`)
	}
	named := map[string]bool{}
	for i, node := range body.Nodes {
		switch field := fmt.Sprintf("nodes[%d]", i); {
		case named[node.Name]:
			return problem.Invalid(field+".name", "node %.80q is listed twice", node.Name)
		case node.Down == nil && node.Address == nil:
			return problem.Invalid(field, "nothing changes in node %.80q; give down or address", node.Name)
		}
		named[node.Name] = true
	}
	set, err := h.catalog.Patch(r.Lease, name, body.Nodes, catalog.WriteOptions{Comment: body.Comment, Expect: body.Expect, MaxMoved: body.MaxMoved, AtOnce: body.AtOnce})
	return h.replyChanged(r, "changed nodes", set, err)
}
