package main

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"example.com/berth/service"
)

// stopGrace is how long a stop waits for requests in flight. Docker waits ten
// seconds before it kills.
const stopGrace = 8 * time.Second

func serveCommand() *cobra.Command {
	var flags serveFlags
	cmd := &cobra.Command{
		Use:     "serve",
		Short:   "Run the server",
		GroupID: groupOperate,
		Args:    cobra.NoArgs,
		Long: `Run the server, until SIGTERM or Ctrl-C.

Without a token it listens only on loopback. Any other address needs a token, or --no-auth.`,
		Example: `  berth serve
  berth serve --listen :7654 --token-file token.txt --tls-cert cert.pem --tls-key key.pem
  berth serve --etcd http://etcd-1.test:2379,http://etcd-2.test:2379`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			err := serve(cmd, &flags)
			if errors.Is(err, context.Canceled) {
				return nil // It was asked to stop while it started.
			}
			return err
		},
	}
	flags.register(cmd)
	return cmd
}

func serve(cmd *cobra.Command, flags *serveFlags) error {
	config, err := flags.config(cmd.ErrOrStderr())
	if err != nil {
		return err
	}
	secure, err := flags.tlsConfig()
	if err != nil {
		return err
	}
	ctx := cmd.Context()
	defer limitMemory(config.Memory)()

	if config.Registry, err = flags.store.openRegistry(ctx); err != nil {
		return err
	}
	defer config.Registry.Close()
	berth, err := service.New(ctx, config)
	if err != nil {
		return err
	}
	defer berth.Close()

	listener, err := net.Listen("tcp", flags.listen)
	if err != nil {
		return withHint(err, "choose another address with --listen")
	}
	if config.Access.HasTokens() && secure == nil && !service.IsLoopback(flags.listen) {
		config.Log.Warn("tokens travel unencrypted unless a proxy adds TLS; see --tls-cert")
	}
	return serveOn(ctx, listener, secure, berth, config.Log)
}

// serveOn answers requests until ctx ends, then lets those in flight finish.
func serveOn(ctx context.Context, listener net.Listener, secure *tls.Config, berth *service.Server, log *slog.Logger) error {
	// The service sets the deadlines of bodies and replies itself, by their size.
	server := &http.Server{
		Handler:           berth,
		ReadHeaderTimeout: 10 * time.Second,
		IdleTimeout:       2 * time.Minute,
		MaxHeaderBytes:    256 << 10, // the longest key, with every byte escaped
		ErrorLog:          slog.NewLogLogger(log.Handler(), slog.LevelWarn),
	}
	scheme := "http"
	if secure != nil {
		scheme, listener = "https", tls.NewListener(listener, secure)
	}
	failed := make(chan error, 1)
	go func() { failed <- server.Serve(listener) }()
	log.Info("listening", "url", fmt.Sprintf("%s://%s", scheme, listener.Addr()), "version", version())
	select {
	case err := <-failed:
		return err
	case <-ctx.Done():
	}

	log.Info("stopping")
	berth.Drain()
	grace, cancel := context.WithTimeout(context.WithoutCancel(ctx), stopGrace)
	defer cancel()
	if server.Shutdown(grace) != nil {
		log.Warn("cutting off the requests that are still running", "after", stopGrace)
		return server.Close()
	}
	return nil
}
