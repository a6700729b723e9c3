package e2e

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"example.com/berth/cmd/berth/internal/berthtest"
	"example.com/berth/registry/testkit"
)

// TestKeysStreamInBoundedMemory sends more bytes of keys than the bound, and with
// -long 100,000,000 keys.
func TestKeysStreamInBoundedMemory(t *testing.T) {
	const bound = 64 << 20
	keys := 2_500_000
	if testkit.Long() {
		keys = 100_000_000
	}
	var names strings.Builder
	for i := range 100 {
		fmt.Fprintf(&names, "cache-%d\n", i)
	}
	before, after := cliFile(t, "old.txt", names.String()), cliFile(t, "new.txt", names.String()+"cache-100\n")
	for name, args := range map[string][]string{
		"locate":      {"locate", before},
		"locate json": {"locate", before, "--json", "--compare", after, "--replicas", "3"},
		"diff":        {"diff", before, after, "--keys", "-", "--sizes", "--moves", os.DevNull},
		"diff json":   {"diff", before, after, "--keys", "-", "--json"},
	} {
		t.Run(name, func(t *testing.T) {
			cmd := berthtest.Command(t, args...)
			in, err := cmd.StdinPipe()
			if err != nil {
				t.Fatal(err)
			}
			process := berthtest.Launch(t, cmd)
			if err := sendKeys(in, keys, slices.Contains(args, "--sizes")); err != nil {
				t.Fatal(err)
			}
			_, peak := process.Resident()
			in.Close()
			if status := process.Wait(); status != 0 || peak >= bound {
				t.Errorf("exit status %d, with a peak of %d bytes; want 0, and under %d", status, peak, bound)
			}
			t.Logf("%d keys took %.1f MiB", keys, float64(peak)/(1<<20))
		})
	}
}

func sendKeys(w io.Writer, count int, sized bool) error {
	end := ":name\n"
	if sized {
		end = "\t4096\n"
	}
	out := bufio.NewWriterSize(w, 1<<20)
	for i := range count {
		line := strconv.AppendInt(append(out.AvailableBuffer(), "session:profile:"...), int64(i), 10)
		if _, err := out.Write(append(line, end...)); err != nil {
			return err
		}
	}
	return out.Flush()
}
