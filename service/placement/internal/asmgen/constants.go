package main

import (
	"fmt"
	"math"

	. "github.com/mmcloughlin/avo/build"
	. "github.com/mmcloughlin/avo/operand"
)

var tables = map[string]Mem{}

// table returns read-only memory of eight 64-bit words: enough for the widest vector.
func table(name string, word func(i uint64) uint64) Mem {
	if _, ok := tables[name]; !ok {
		tables[name] = GLOBL(name, RODATA|NOPTR)
		for i := range 8 {
			DATA(8*i, U64(word(uint64(i))))
		}
	}
	return tables[name]
}

// every64, every and everyFloat return memory that holds x in every lane.
func every64(x uint64) Mem {
	return table(fmt.Sprintf("x%016x", x), func(uint64) uint64 { return x })
}

func every(x uint32) Mem { return every64(uint64(x)<<32 | uint64(x)) }

func everyFloat(x float32) Mem { return every(math.Float32bits(x)) }
