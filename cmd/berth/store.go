package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"go.etcd.io/etcd/client/pkg/v3/transport"

	"example.com/berth/registry"
	"example.com/berth/registry/boltstore"
	"example.com/berth/registry/etcdstore"
)

const defaultEtcdPrefix = "/berth/"

// storeFlags say where the registry is kept: in a data file, or in etcd.
type storeFlags struct {
	data         string
	etcd         etcdstore.Config
	tls          transport.TLSInfo
	passwordFile string
	cmd          *cobra.Command
}

// register defines the flags, each with its BERTH_* variable.
func (f *storeFlags) register(cmd *cobra.Command) {
	f.cmd = cmd
	flags := cmd.Flags()
	flags.StringVar(&f.data, "data", "berth-data", "keep the registry in this `DIR`")
	flags.StringSliceVar(&f.etcd.Endpoints, "etcd", nil, "keep the registry in etcd instead, at these `URLs`, with commas between")
	flags.StringVar(&f.etcd.Prefix, "etcd-prefix", defaultEtcdPrefix, "start every etcd key with this `PREFIX`")
	flags.StringVar(&f.tls.TrustedCAFile, "etcd-ca", "", "trust the certificates in this `FILE` for etcd, not the system's")
	flags.StringVar(&f.tls.CertFile, "etcd-cert", "", "show etcd the client certificate in this `FILE`")
	flags.StringVar(&f.tls.KeyFile, "etcd-key", "", "the `FILE` with that certificate's key")
	flags.StringVar(&f.etcd.User, "etcd-user", "", "log in to etcd under this `NAME`")
	flags.StringVar(&f.etcd.Password, "etcd-password", "", "that user's `PASSWORD`")
	flags.StringVar(&f.passwordFile, "etcd-password-file", "", "read that password from a `FILE`")
	bindEnv(flags, append([]string{"data", "etcd"}, etcdOnlyFlags...)...)
	_ = cmd.MarkFlagDirname("data") // the flag exists
}

var etcdOnlyFlags = []string{"etcd-prefix", "etcd-ca", "etcd-cert", "etcd-key", "etcd-user", "etcd-password", "etcd-password-file"}

// openRegistry opens the registry for a server, making it if there is none.
func (f *storeFlags) openRegistry(ctx context.Context) (*registry.Registry, error) {
	store, err := f.openStore(boltstore.Open)
	if err != nil {
		return nil, err
	}
	r, err := registry.Open(ctx, store)
	if err != nil {
		_ = store.Close() // the first error is the one to tell
		return nil, err
	}
	return r, nil
}

// openStore opens the store that the flags name, with openFile if it is a data file.
func (f *storeFlags) openStore(openFile func(dir string) (*boltstore.Store, error)) (registry.Store, error) {
	if len(f.etcd.Endpoints) > 0 {
		return f.openEtcd()
	}
	if i := slices.IndexFunc(etcdOnlyFlags, f.cmd.Flags().Changed); i >= 0 {
		return nil, usagef("--%s has no effect without --etcd", etcdOnlyFlags[i])
	}
	if f.data == "" {
		return nil, usagef("--data needs a directory")
	}
	store, err := openFile(f.data)
	if errors.Is(err, boltstore.ErrInUse) {
		return nil, withHint(err, "stop the server that has it, or name another --data directory; servers can share a registry only through --etcd")
	}
	if err != nil {
		return nil, err
	}
	return store, nil
}

func (f *storeFlags) openEtcd() (registry.Store, error) {
	if err := f.checkEtcd(); err != nil {
		return nil, err
	}
	config := f.etcd
	if f.passwordFile != "" {
		password, err := os.ReadFile(f.passwordFile)
		if err != nil {
			return nil, fmt.Errorf("--etcd-password-file: %w", err)
		}
		config.Password = strings.TrimRight(string(password), "\r\n")
	}
	if (config.User == "") != (config.Password == "") {
		return nil, usagef("--etcd-user and a password go together")
	}
	if f.usesTLS() {
		var err error
		if config.TLS, err = f.tls.ClientConfig(); err != nil {
			return nil, fmt.Errorf("reading the TLS files for etcd: %w", err)
		}
	}
	store, err := etcdstore.Open(config)
	if err != nil {
		return nil, err
	}
	return store, nil
}

func (f *storeFlags) usesTLS() bool { return f.tls.TrustedCAFile != "" || !f.tls.Empty() }

func (f *storeFlags) checkEtcd() error {
	// An image may set BERTH_DATA for everyone; only the flag contradicts --etcd.
	if f.cmd.Flags().Changed("data") && f.data != os.Getenv("BERTH_DATA") {
		return usagef("give --data or --etcd, not both")
	}
	if f.etcd.Password != "" && f.passwordFile != "" {
		return usagef("give --etcd-password or --etcd-password-file, not both")
	}
	// etcd's client takes the first URL's word on TLS for all of them.
	secure := f.usesTLS() || slices.ContainsFunc(f.etcd.Endpoints, func(url string) bool { return strings.Contains(url, "https://") })
	scheme := "http://"
	if secure {
		scheme = "https://"
	}
	for i, url := range f.etcd.Endpoints {
		url = strings.TrimRight(strings.TrimSpace(url), "/")
		if !strings.Contains(url, "://") {
			url = scheme + url
		}
		if host, ok := strings.CutPrefix(url, scheme); !ok || host == "" || strings.ContainsAny(host, "@/") {
			return usagef("--etcd: URL %d must be of the form %sHOST:PORT", i+1, scheme)
		}
		f.etcd.Endpoints[i] = url
	}
	return nil
}
