package serve

import (
	"context"
	"crypto/tls"
	"net"
	"net/http"
	"time"

	"example.com/berth/api"
)

// Probe returns nil if the server that runs with c on this machine is ready.
func Probe(ctx context.Context, c Config) error {
	host, port, err := c.hostPort()
	if err != nil {
		return err
	}
	if host == "" || net.ParseIP(host).IsUnspecified() {
		host = "127.0.0.1"
	}
	scheme := "http://"
	if c.TLSCert != "" {
		scheme = "https://"
	}
	// The certificate names the server as others see it, and nothing secret is sent.
	local := &http.Client{Timeout: 5 * time.Second, Transport: &http.Transport{TLSClientConfig: &tls.Config{InsecureSkipVerify: true}}}
	client, err := api.Connect(scheme+net.JoinHostPort(host, port), "", api.WithHTTPClient(local))
	if err != nil {
		return err
	}
	_, err = client.GetReadinessWithResponse(ctx)
	return err
}
