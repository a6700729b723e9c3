// Asmgen writes the amd64 assembly of the packages keyhash, rendezvous and keyio.
// It is a module of its own, so that avo stays out of Berth's go.mod.
// Run it through go generate in any of them.
//
// Each kernel is declared and documented in its package, beside a twin in plain Go.
// The rendezvous kernels are written once and emitted for AVX2 and for AVX-512;
// vector.go holds all that differs between the two.
package main

import (
	"flag"
	"log"

	. "github.com/mmcloughlin/avo/build"
)

func main() {
	flag.Parse()
	ConstraintExpr("!purego")
	switch flag.Arg(0) {
	case "keyhash":
		sumScalar()
		hashScalar()
		hashVector()
	case "rendezvous":
		for _, w := range []width{avx2, avx512} {
			w.winner()
			w.winners()
			w.next()
			w.cheapest("Linear", w.linearDraw)
			w.cheapest("Log", w.logDraw)
			w.shortlist("Linear", w.linearDraw)
			w.shortlist("Log", w.logDraw)
			w.merge()
			w.settle()
		}
	case "keyio":
		findMarks()
	default:
		log.Fatal("name the package to generate: keyhash, rendezvous or keyio")
	}
	Generate()
}
