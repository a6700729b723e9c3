package main

import (
	"crypto/tls"
	"fmt"
	"io"
	"log/slog"
	"math"
	"net"
	"os"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/spf13/cobra"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"example.com/berth/service"
)

const defaultListen = "127.0.0.1:7654"

// serveFlags are the settings of a server.
type serveFlags struct {
	listen              string
	store               storeFlags
	write, read         tokenFlags
	noAuth              bool
	tlsCert, tlsKey     string
	memory              string
	logFormat, logLevel string
}

func (f *serveFlags) register(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringVar(&f.listen, "listen", defaultListen, "the `ADDRESS` to listen on")
	f.store.register(cmd)
	f.write.register(cmd, "token", "do everything")
	f.read.register(cmd, "read-token", "only read, locate and diff")
	flags.BoolVar(&f.noAuth, "no-auth", false, "let anyone who can reach the server use it, by any address or name")
	flags.StringVar(&f.tlsCert, "tls-cert", "", "serve HTTPS with the certificates in this PEM `FILE`")
	flags.StringVar(&f.tlsKey, "tls-key", "", "the PEM `FILE` with the key for --tls-cert")
	flags.StringVar(&f.memory, "memory", humanize.IBytes(service.DefaultMemory), "the `SIZE` of memory to stay within, such as 512MiB")
	flags.StringVar(&f.logFormat, "log-format", "text", "the log's `FORMAT`: text or json")
	flags.StringVar(&f.logLevel, "log-level", "info", "the least `LEVEL` to log: debug (each request), info, warn or error")
	bindEnv(flags)
}

// config returns all of the service's configuration but its registry.
func (f *serveFlags) config(stderr io.Writer) (config service.Config, err error) {
	size, err := humanize.ParseBytes(f.memory)
	if err != nil || size < service.MinMemory || size > math.MaxInt64>>8 {
		return config, usagef("--memory is %q; give a size of at least %s, such as 512MiB", f.memory, humanize.IBytes(service.MinMemory))
	}
	config.Memory = int64(size)
	if config.Log, err = f.logger(stderr); err != nil {
		return config, err
	}
	config.Access, err = f.access()
	return config, err
}

func (f *serveFlags) logger(stderr io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if level.UnmarshalText([]byte(f.logLevel)) != nil {
		return nil, usagef("--log-level is %q; use debug, info, warn or error", f.logLevel)
	}
	options := &slog.HandlerOptions{Level: level}
	switch f.logFormat {
	case "text":
		return slog.New(slog.NewTextHandler(stderr, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(stderr, options)), nil
	}
	return nil, usagef("--log-format is %q; use text or json", f.logFormat)
}

func (f *serveFlags) access() (access service.Access, err error) {
	if _, _, err := net.SplitHostPort(f.listen); err != nil {
		return access, usagef("--listen is %q; give a host and a port, such as %s", f.listen, defaultListen)
	}
	if access.WriteToken, err = f.write.token(); err != nil {
		return access, err
	}
	if access.ReadToken, err = f.read.token(); err != nil {
		return access, err
	}
	access.AnyHost = f.noAuth
	switch {
	case access.HasTokens() && f.noAuth:
		return access, usagef("--no-auth contradicts the token; give one or the other")
	case !access.HasTokens() && !f.noAuth && !service.IsLoopback(f.listen):
		return access, usagef("on %s, anyone who can reach the server could change it; set BERTH_TOKEN or --token-file, or allow that with --no-auth", f.listen)
	}
	return access, nil
}

// tlsConfig returns nil for plain HTTP.
func (f *serveFlags) tlsConfig() (*tls.Config, error) {
	switch {
	case f.tlsCert == "" && f.tlsKey == "":
		return nil, nil
	case f.tlsCert == "" || f.tlsKey == "":
		return nil, usagef("--tls-cert and --tls-key go together")
	}
	certificate, err := tls.LoadX509KeyPair(f.tlsCert, f.tlsKey)
	if err != nil {
		return nil, fmt.Errorf("loading %s and %s: %w", f.tlsCert, f.tlsKey, err)
	}
	// HTTP/2 is left out, since its buffers would lie outside the memory budget.
	return &tls.Config{Certificates: []tls.Certificate{certificate}, NextProtos: []string{"http/1.1"}}, nil
}

// tokenFlags give one token, as it is or in a file.
type tokenFlags struct {
	name, value, file string
}

func (f *tokenFlags) register(cmd *cobra.Command, name, may string) {
	f.name = name
	cmd.Flags().StringVar(&f.value, name, "", "the `TOKEN` that may "+may)
	cmd.Flags().StringVar(&f.file, name+"-file", "", "read --"+name+" from `FILE`")
}

// token returns "" if none was given. Its errors never show the token.
func (f *tokenFlags) token() (string, error) {
	token, source := f.value, "--"+f.name
	if f.file != "" {
		if token != "" {
			return "", usagef("--%[1]s and --%[1]s-file are both set, by flag or variable; keep one", f.name)
		}
		text, err := os.ReadFile(f.file)
		if err == nil {
			text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
		}
		if err != nil {
			return "", fmt.Errorf("reading --%s-file: %w", f.name, err)
		}
		if token, source = strings.TrimSpace(string(text)), f.file; token == "" {
			return "", fmt.Errorf("%s is empty; it should hold the token", f.file)
		}
	}
	if strings.ContainsFunc(token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return "", fmt.Errorf("%s must be one token, of printable ASCII characters without spaces", source)
	}
	return token, nil
}
