package main

import (
	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/remote"
)

// serverFlags say how to reach a server.
type serverFlags struct {
	url, token string
}

func (f *serverFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.url, "server", "http://localhost:7654", "the server's `URL`")
	flags.StringVar(&f.token, "token", "", "the server's access `TOKEN`")
	bindEnv(flags, "server", "token")
}

// connect returns a client for the server. It sends nothing yet.
func (f *serverFlags) connect() (*remote.Client, error) {
	client, err := remote.New(f.url, f.token)
	if err != nil {
		return nil, usageError{err}
	}
	return client, nil
}
