package main

import (
	"crypto/tls"
	"fmt"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"example.com/berth/api"
)

func probeCommand() *cobra.Command {
	var listen, tlsCert string
	cmd := &cobra.Command{
		Use:     "probe",
		Short:   "Check that the server on this machine is ready",
		GroupID: groupOperate,
		Args:    cobra.NoArgs,
		Long: `Check that the server on this machine is ready, as a container's health check.

It finds the server by the same flags and variables as serve, and sends no token.`,
		Example: "  berth probe",
		RunE: func(cmd *cobra.Command, _ []string) error {
			host, port, err := net.SplitHostPort(listen)
			if err != nil {
				return usagef("--listen is %q; give a host and a port, such as %s", listen, defaultListen)
			}
			if host == "" || net.ParseIP(host).IsUnspecified() {
				host = "127.0.0.1"
			}
			scheme := "http://"
			if tlsCert != "" {
				scheme = "https://"
			}
			// The certificate names the server as others see it, and nothing secret is sent.
			local := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
			client, err := api.Connect(scheme+net.JoinHostPort(host, port), "", api.WithHTTPClient(local))
			if err == nil {
				_, err = client.GetReadinessWithResponse(cmd.Context())
			}
			if err == nil {
				_, err = fmt.Fprintln(cmd.OutOrStdout(), "ready")
			}
			return err
		},
	}
	cmd.Flags().StringVar(&listen, "listen", defaultListen, "the `ADDRESS` that the server listens on")
	cmd.Flags().StringVar(&tlsCert, "tls-cert", "", "the server's certificate `FILE`, if it serves HTTPS")
	bindEnv(cmd.Flags())
	return cmd
}
