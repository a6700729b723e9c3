// Usual is what most teams write when they need placement: chi, encoding/json
// and bufio around go-rendezvous. The benchmark runs it beside berth.
//
//	usual serve NODES            prints its URL, then answers GET and POST /locate
//	usual locate NODES           prints each key of standard input with its owner
//	usual diff NODES NODES       counts the keys of standard input that move
//
// NODES is a file with a name on each line.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"log"
	"net"
	"net/http"
	"os"
	"strings"

	"github.com/cespare/xxhash/v2"
	rendezvous "github.com/dgryski/go-rendezvous"
	"github.com/go-chi/chi/v5"
)

func main() {
	var err error
	switch args := os.Args[1:]; {
	case len(args) == 2 && args[0] == "serve":
		err = serve(load(args[1]))
	case len(args) == 2 && args[0] == "locate":
		err = locate(load(args[1]))
	case len(args) == 3 && args[0] == "diff":
		err = diff(load(args[1]), load(args[2]))
	default:
		log.Fatal("usage: usual serve NODES | locate NODES | diff NODES NODES")
	}
	if err != nil {
		log.Fatal(err)
	}
}

func load(path string) *rendezvous.Rendezvous {
	names, err := os.ReadFile(path)
	if err != nil {
		log.Fatal(err)
	}
	return rendezvous.New(strings.Fields(string(names)), xxhash.Sum64String)
}

func serve(nodes *rendezvous.Rendezvous) error {
	router := chi.NewRouter()
	router.Get("/locate", func(w http.ResponseWriter, r *http.Request) {
		query := r.URL.Query()
		answer(w, nodes, query.Get("set"), query["key"])
	})
	router.Post("/locate", func(w http.ResponseWriter, r *http.Request) {
		var body struct {
			Keys []string `json:"keys"`
		}
		if err := json.NewDecoder(r.Body).Decode(&body); err != nil {
			http.Error(w, err.Error(), http.StatusBadRequest)
			return
		}
		answer(w, nodes, r.URL.Query().Get("set"), body.Keys)
	})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	log.Printf("listening on http://%s", listener.Addr())
	return http.Serve(listener, router)
}

func answer(w http.ResponseWriter, nodes *rendezvous.Rendezvous, set string, keys []string) {
	type result struct {
		Key   string   `json:"key"`
		Nodes []string `json:"nodes"`
	}
	results := make([]result, len(keys))
	for i, key := range keys {
		results[i] = result{key, []string{nodes.Lookup(key)}}
	}
	w.Header().Set("Content-Type", "application/json")
	_ = json.NewEncoder(w).Encode(struct { // Only a client that has left can fail this.
		Set     string   `json:"set"`
		Version int      `json:"version"`
		Results []result `json:"results"`
	}{set, 1, results})
}

func locate(nodes *rendezvous.Rendezvous) error {
	in, out := bufio.NewScanner(os.Stdin), bufio.NewWriter(os.Stdout)
	for in.Scan() {
		key := in.Text()
		// Flush reports the first of any errors.
		_, _ = out.WriteString(key)
		_ = out.WriteByte('\t')
		_, _ = out.WriteString(nodes.Lookup(key))
		_ = out.WriteByte('\n')
	}
	if err := in.Err(); err != nil {
		return err
	}
	return out.Flush()
}

func diff(before, after *rendezvous.Rendezvous) error {
	in, moved, total := bufio.NewScanner(os.Stdin), 0, 0
	for ; in.Scan(); total++ {
		if key := in.Text(); before.Lookup(key) != after.Lookup(key) {
			moved++
		}
	}
	fmt.Printf("%d of %d keys move\n", moved, total)
	return in.Err()
}
