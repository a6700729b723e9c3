package engine

import (
	"context"

	"example.com/berth/registry/topology"
	"example.com/berth/service/internal/cpu"
)

// stopped unwinds a build, whose inner loops then need no error of their own.
type stopped struct{ err error }

// Yield lets other work have a turn, and abandons the build if ctx has ended.
func Yield(ctx context.Context) {
	if err := cpu.Yield(ctx); err != nil {
		panic(stopped{err})
	}
}

// Recover turns an abandoned build into an error. It must be deferred.
func Recover(err *error) {
	cause := recover()
	if stop, ok := cause.(stopped); ok {
		*err = stop.err
	} else if cause != nil {
		panic(cause)
	}
}

// New builds an engine. It fails only when ctx ends.
func (a *Algorithm) New(ctx context.Context, t topology.Topology) (_ Engine, err error) {
	defer Recover(&err)
	return a.Build(ctx, t), nil
}
