package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/registry/testkit"
)

// These tests run the programs of docs/clients.md as a user would: in a
// directory outside the checkout, against the real binary, with a token.

const clientToken = "the-token-of-the-clients"

// A clientProject is a user's directory.
type clientProject struct {
	t        *testing.T
	dir      string
	checkout string
}

func newClientProject(t *testing.T) clientProject {
	checkout, err := filepath.Abs("../../..")
	if err != nil {
		t.Fatal(err)
	}
	return clientProject{t: t, dir: t.TempDir(), checkout: checkout}
}

func startForClients(t *testing.T) *berthtest.Server {
	server := berthtest.Start(t, "--token", clientToken)
	server.Token = clientToken
	return server
}

func (p clientProject) read(path string) string {
	p.t.Helper()
	data, err := os.ReadFile(filepath.Join(p.checkout, path))
	if err != nil {
		p.t.Fatal(err)
	}
	return string(data)
}

func (p clientProject) write(name, text string) {
	p.t.Helper()
	if err := os.WriteFile(filepath.Join(p.dir, name), []byte(text), 0o644); err != nil {
		p.t.Fatal(err)
	}
}

// documented returns the first block in a language below a heading.
func (p clientProject) documented(heading, language string) string {
	p.t.Helper()
	_, section, _ := strings.Cut(p.read("docs/clients.md"), "\n## "+heading+"\n")
	section, _, _ = strings.Cut(section, "\n## ")
	block := regexp.MustCompile("(?s)```" + language + "\n(.*?)```").FindStringSubmatch(section)
	if block == nil {
		p.t.Fatalf("docs/clients.md has no %s block below %q", language, heading)
	}
	return block[1]
}

func (p clientProject) run(program string, args ...string) string {
	p.t.Helper()
	cmd := exec.CommandContext(p.t.Context(), program, args...)
	cmd.Dir, cmd.Env = p.dir, append(os.Environ(), "BERTH_TOKEN="+clientToken, "GOWORK=off")
	var complaints strings.Builder
	cmd.Stderr = &complaints
	out, err := cmd.Output()
	if err != nil {
		p.t.Fatalf("%v: %v\n%s%s", cmd, err, out, &complaints)
	}
	return string(out)
}

// prints runs a program, whose output must be what its section shows.
func (p clientProject) prints(heading, program string, args ...string) {
	p.t.Helper()
	if got, want := p.run(program, args...), p.documented(heading, "text"); got != want {
		p.t.Errorf("the program printed\n%s\nand the page says\n%s", got, want)
	}
}

// useNode lends the project the packages that `npm ci --prefix .ci` installs.
func (p clientProject) useNode() {
	p.t.Helper()
	testkit.Program(p.t, "node")
	modules := filepath.Join(p.checkout, ".ci", "node_modules")
	if _, err := os.Stat(modules); err != nil {
		testkit.Missing(p.t, ".ci/node_modules (from `npm ci --prefix .ci`)")
	}
	if err := os.Symlink(modules, filepath.Join(p.dir, "node_modules")); err != nil {
		p.t.Fatal(err)
	}
}

// lint holds a file to the repository's rules, which allow TypeScript no cast and no `any`.
func (p clientProject) lint(name string) {
	p.t.Helper()
	p.run("node_modules/.bin/eslint", "--max-warnings=0", "--config", filepath.Join(p.checkout, ".ci", "eslint.config.js"), name)
}

func pointedAt(server *berthtest.Server, program string) string {
	return strings.ReplaceAll(program, "http://localhost:7654", server.URL)
}

func TestClientInTypeScript(t *testing.T) {
	const heading = "A generated TypeScript client"
	p := newClientProject(t)
	p.useNode()
	server := startForClients(t)
	p.write("deploy.mts", pointedAt(server, p.documented(heading, "ts")))
	p.run("node_modules/.bin/openapi-typescript", server.URL+"/openapi.yaml", "-o", "berth.d.ts")
	p.run("node_modules/.bin/tsc", "--strict", "--module", "nodenext", "--types", "node", "deploy.mts")
	p.lint("deploy.mts")
	p.prints(heading, "node", "deploy.mjs")
}

func TestNamedClientInTypeScript(t *testing.T) {
	p := newClientProject(t)
	p.useNode()
	server := startForClients(t)
	server.Store("kv", `{"nodes": [{"name": "old"}]}`)
	server.Store("kv", `{"nodes": [{"name": "new"}]}`)
	p.write("member.mts", pointedAt(server, p.documented("A named client in TypeScript", "ts")))
	p.write("check.mjs", pointedAt(server, p.read("cmd/berth/e2e/testdata/named-client.mjs")))
	p.run("node_modules/.bin/openapi-typescript", server.URL+"/openapi.yaml", "-o", "berth.d.ts")
	p.run("node_modules/.bin/tsc", "--strict", "--module", "nodenext", "--types", "node", "member.mts")
	p.lint("member.mts")
	p.run("node", "check.mjs")
}

func TestClientsInGo(t *testing.T) {
	for heading, stored := range map[string]string{
		"The Go client":               "",
		"Lookups inside a Go program": `{"nodes": [{"name": "cache-a"}, {"name": "cache-b"}]}`,
		"A named client in Go":        `{"nodes": [{"name": "cache-a"}, {"name": "cache-b"}]}`,
	} {
		t.Run(heading, func(t *testing.T) {
			p := newClientProject(t)
			server := startForClients(t)
			if stored != "" {
				server.Store("cache", stored)
			}
			if strings.Contains(heading, "named") {
				server.Store("cache", `{"nodes": [{"name": "cache-c"}]}`)
				server.Do("PUT", "/sets/cache/rollout", `{"to": 2}`)
			}
			p.write("main.go", pointedAt(server, p.documented(heading, "go")))
			p.write("go.sum", p.read("go.sum")) // so that no checksum database is asked
			p.run("go", "mod", "init", "deploy.test/deploy")
			p.run("go", "mod", "edit", "-require=example.com/berth@v0.0.0", "-replace=example.com/berth="+p.checkout)
			p.prints(heading, "go", "run", "-mod=mod", ".")
		})
	}
}

func TestClientComputesHRWInJavaScript(t *testing.T) {
	p := newClientProject(t)
	p.useNode()
	p.write("hrw.mjs", p.documented("Computing owners yourself", "js"))
	p.write("check.mjs", p.read("cmd/berth/e2e/testdata/hrw-vectors.mjs"))
	p.lint("hrw.mjs")
	vectors, _ := filepath.Glob(filepath.Join(p.checkout, "service/placement/testdata/native/hrw-*.json"))
	out := p.run("node", append([]string{"check.mjs"}, vectors...)...)
	if len(vectors) == 0 || strings.Count(out, "keys agree") != len(vectors) {
		t.Errorf("of %d vector files:\n%s", len(vectors), out)
	}
}
