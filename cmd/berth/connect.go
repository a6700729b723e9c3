package main

import "github.com/spf13/cobra"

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
