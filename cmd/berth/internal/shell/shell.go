// Package shell runs a user's command line, so that no part of it outlives its caller.
package shell

import "io"

// A Command is a line for the system's shell.
type Command struct {
	Line string
	// Env is added to this process's environment.
	Env []string
	// Input may be nil. Output gets both of the command's streams.
	Input  io.Reader
	Output io.Writer
}
