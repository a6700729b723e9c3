package main

import (
	bin "encoding/binary"
	"fmt"
	"log"
	"strings"

	"golang.org/x/arch/arm64/arm64asm"
)

// A vector is the number of one of arm64's vector registers.
type vector uint32

func (v vector) whole() string { return fmt.Sprint("F", v) }
func (v vector) lanes() string { return fmt.Sprint("V", v, ".S4") }
func (v vector) bytes() string { return fmt.Sprint("V", v, ".B16") }

// Go's assembler lacks most of NEON's arithmetic, so all of it is encoded here. These are the
// instructions with every register 0, on 16 bytes and on four lanes.
var (
	onBytes = map[string]uint32{
		"and": 0x4E201C00, "orr": 0x4EA01C00, "eor": 0x6E201C00, "bsl": 0x6E601C00, "bit": 0x6EA01C00, "bif": 0x6EE01C00,
	}
	onLanes = map[string]uint32{
		"add": 0x4EA08400, "sub": 0x6EA08400, "mul": 0x4EA09C00, "umax": 0x6EA06400, "umin": 0x6EA06C00,
		"cmeq": 0x6EA08C00, "cmhi": 0x6EA03400,
		"fadd": 0x4E20D400, "fsub": 0x4EA0D400, "fmul": 0x6E20DC00, "fmin": 0x4EA0F400, "fmla": 0x4E20CC00,
		"fcmge": 0x6E20E400, "fcmgt": 0x6EA0E400, "scvtf": 0x4E21D800, "fsqrt": 0x6EA1F800,
	}
)

// encode emits an instruction as a word, once a disassembler has read it back as
// what was meant. The destination comes first.
func (t *translator) encode(name string, registers ...vector) {
	word, arrangement := onLanes[name], "4s"
	if word == 0 {
		word, arrangement = onBytes[name], "16b"
	}
	var operands []string
	for i, v := range registers {
		word |= uint32(v) << [...]int{0, 5, 16}[i]
		operands = append(operands, fmt.Sprintf("v%d.%s", v, arrangement))
	}
	meant := name + " " + strings.Join(operands, ", ")
	decoded, err := arm64asm.Decode(bin.LittleEndian.AppendUint32(nil, word))
	if read := arm64asm.GNUSyntax(decoded); err != nil || read != meant {
		log.Fatalf("%#08x should be %q, but is %q (%v)", word, meant, read, err)
	}
	t.emit("WORD", fmt.Sprintf("$%#08x // %s", word, meant))
}
