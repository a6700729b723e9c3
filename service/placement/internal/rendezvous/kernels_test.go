package rendezvous

import (
	_ "embed"
	"regexp"
	"strings"
	"testing"
)

//go:embed kernels_amd64.s
var assembly string

// When it runs short, the generator takes registers that only AVX-512 has. Other tests would not
// notice on a CPU that has them.
func TestAVX2KernelsKeepToItsRegisters(t *testing.T) {
	wide, checked := regexp.MustCompile(`\b([XY](1[6-9]|[23]\d)|[ZK]\d+)\b`), 0
	for kernel := range strings.SplitSeq(assembly, "TEXT ·") {
		if name, code, _ := strings.Cut(kernel, "("); strings.HasSuffix(name, "AVX2") {
			checked++
			if register := wide.FindString(code); register != "" {
				t.Errorf("%s uses %s", name, register)
			}
		}
	}
	if checked == 0 {
		t.Error("found no AVX2 kernel")
	}
}
