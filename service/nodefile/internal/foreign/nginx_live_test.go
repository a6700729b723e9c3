package foreign

import (
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"example.com/berth/registry/testkit"
)

// TestLexerAgreesWithNginx gives "nginx -t" and the lexer the same jumbles. They
// stand as the entries of a types block, which takes any words and acts on none.
func TestLexerAgreesWithNginx(t *testing.T) {
	nginx, dir := testkit.Program(t, "nginx"), t.TempDir()
	pieces := []string{
		"a", "b", "c", " ", " ", " ", "\n", "\t", "\r", `"`, `'`, `\`, `\\`, `\"`, `\ `, `\n`, "#", "$", "${", "}", ")", ";", "; t ", "{", `"a b"`, `'a;'`, "é", "# x\n",
	}
	random, accepted := rand.New(rand.NewPCG(3, 4)), 0
	const files = 200
	for range files {
		var jumble strings.Builder
		for range 1 + random.IntN(7) {
			jumble.WriteString(pieces[random.IntN(len(pieces))])
		}
		// nginx warns of each repeated word, in quotes, which shows how it cut and unescaped it.
		entries := strings.Repeat("t "+jumble.String()+"\n;", 2)
		text := "pid pid; events {} http { access_log off; " + tempPaths + " types { " + entries + " } }"
		if err := os.WriteFile(filepath.Join(dir, "conf"), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		said, refused := exec.CommandContext(t.Context(), nginx, "-t", "-e", "stderr", "-p", dir, "-c", "conf").CombinedOutput()
		list, err := parseNginx("conf", text, &includer{})
		if refused != nil && !syntaxFault.Match(said) {
			continue // It knows directives, and the lexer does not.
		}
		if (err == nil) != (refused == nil) {
			t.Fatalf("%q: the lexer says %v, and nginx %s", jumble.String(), err, said)
		}
		if err != nil {
			continue
		}
		accepted++
		var want []string
		for _, warning := range repeatedWord.FindAllStringSubmatch(string(said), -1) {
			want = append(want, strconv.Quote(warning[1]))
		}
		if got := repeatedWords(list[2].block[len(list[2].block)-1].block); strings.Join(got, " ") != strings.Join(want, " ") {
			t.Fatalf("%q: the lexer has %s, and nginx %s", jumble.String(), got, want)
		}
	}
	if accepted < files/4 || accepted > files*3/4 {
		t.Errorf("nginx took %d of %d files, which proves too little", accepted, files)
	}
}

const tempPaths = "client_body_temp_path t; proxy_temp_path t; fastcgi_temp_path t; uwsgi_temp_path t; scgi_temp_path t;"

var (
	syntaxFault  = regexp.MustCompile(`\[emerg\].*unexpected (end of file|"[^{])`)
	repeatedWord = regexp.MustCompile(`(?s)duplicate extension "(.*?)", content type`)
)

func repeatedWords(entries []directive) (repeated []string) {
	seen := map[string]bool{}
	for _, entry := range entries {
		for _, word := range entry.args {
			if seen[word] {
				repeated = append(repeated, strconv.Quote(word))
			}
			seen[word] = true
		}
	}
	return repeated
}
