package main

import (
	"github.com/spf13/cobra"

	"example.com/berth/cmd/berth/internal/remote"
)

// serverFlags say how to reach a server.
type serverFlags struct {
	url   string
	token tokenFlags
}

func (f *serverFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringVar(&f.url, "server", "http://localhost:7654", "the server's `URL`")
	f.token.register(cmd, "token", "do this on the server")
	bindEnv(flags, "server", "token", "token-file")
}

// connect returns a client for the server. It sends nothing yet.
func (f *serverFlags) connect() (*remote.Client, error) {
	token, err := f.token.token()
	if err != nil {
		return nil, err
	}
	client, err := remote.New(f.url, token)
	if err != nil {
		return nil, usageError{err}
	}
	return client, nil
}
