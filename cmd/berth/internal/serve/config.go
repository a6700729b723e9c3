package serve

import (
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"net"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"example.com/berth/cmd/berth/internal/exit"
	"example.com/berth/cmd/berth/internal/token"
	"example.com/berth/service"
)

// DefaultListen is where a server listens unless it is told otherwise.
const DefaultListen = "127.0.0.1:7654"

// A Config holds a server's settings, as they were typed.
type Config struct {
	Listen                             string
	Store                              Store
	WriteToken, ClientToken, ReadToken token.Source
	NoAuth                             bool
	TLSCert, TLSKey                    string
	Memory                             string
	DrainDelay                         time.Duration
	KeepVersions                       int
	LogFormat, LogLevel                string
	// Version names the build in the log.
	Version string
}

// service returns all of the service's configuration but its registry.
func (c Config) service(stderr io.Writer) (config service.Config, err error) {
	if c.DrainDelay < 0 {
		return config, exit.Usagef("--drain-delay is %v; give a time such as 5s, or 0", c.DrainDelay)
	}
	if config.Memory, err = memorySize(c.Memory, memlimit.FromCgroup); err != nil {
		return config, err
	}
	if c.KeepVersions < 0 {
		return config, exit.Usagef("--keep-versions is %d; give at least 1, or 0 to keep all", c.KeepVersions)
	}
	config.KeepVersions = c.KeepVersions
	if config.Log, err = c.logger(stderr); err != nil {
		return config, err
	}
	config.Access, err = c.access()
	return config, err
}

func (c Config) logger(stderr io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(c.LogLevel)) != nil {
		return nil, exit.Usagef("--log-level is %q; use debug, info, warn or error", c.LogLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	switch c.LogFormat {
	case "text":
		return slog.New(slog.NewTextHandler(stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(stderr, options)), nil
	}
	return nil, exit.Usagef("--log-format is %q; use text or json", c.LogFormat)
}

func (c Config) access() (access service.Access, err error) {
	if _, _, err := c.hostPort(); err != nil {
		return access, err
	}
	if access.WriteToken, err = c.WriteToken.Read(); err != nil {
		return access, err
	}
	if access.ClientToken, err = c.ClientToken.Read(); err != nil {
		return access, err
	}
	if access.ReadToken, err = c.ReadToken.Read(); err != nil {
		return access, err
	}
	access.AnyHost = c.NoAuth
	switch {
	case access.HasTokens() && c.NoAuth:
		return access, exit.Usagef("--no-auth contradicts the token; give one or the other")
	case !access.HasTokens() && !c.NoAuth && !service.IsLoopback(c.Listen):
		return access, exit.Usagef("on %s, anyone who can reach the server could change it; set BERTH_TOKEN or --token-file, or allow that with --no-auth", c.Listen)
	}
	return access, nil
}

// tlsConfig returns nil for plain HTTP.
func (c Config) tlsConfig() (*tls.Config, error) {
	switch {
	case c.TLSCert == "" && c.TLSKey == "":
		return nil, nil
	case c.TLSCert == "" || c.TLSKey == "":
		return nil, exit.Usagef("--tls-cert and --tls-key go together")
	}
	certificate, err := tls.LoadX509KeyPair(c.TLSCert, c.TLSKey)
	if err != nil {
		return nil, fmt.Errorf("loading %s and %s: %w", c.TLSCert, c.TLSKey, err)
	}
	// HTTP/2 is left out, since its buffers would lie outside the memory budget.
	return &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"http/1.1"}}, nil
}

func (c Config) hostPort() (host, port string, err error) {
	if host, port, err = net.SplitHostPort(c.Listen); err != nil {
		err = exit.Usagef("--listen is %q; give a host and a port, such as %s", c.Listen, DefaultListen)
	}
	return host, port, err
}
