//go:build unix

package keyhash

import (
	"math/rand/v2"
	"os"
	"slices"
	"testing"
	"unsafe"

	"golang.org/x/sys/unix"

	"example.com/berth/service/placement/internal/kernel"
	"example.com/berth/service/placement/internal/kernel/kerneltest"
)

// The keys touch pages that cannot be read, so a load outside one would fault.
func TestKernelsReadOnlyTheKey(t *testing.T) {
	size := os.Getpagesize()
	pages, err := unix.Mmap(-1, 0, 3*size, unix.PROT_NONE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	defer unix.Munmap(pages) //nolint:errcheck // the test is over
	page := pages[size : 2*size]
	if err := unix.Mprotect(page, unix.PROT_READ|unix.PROT_WRITE); err != nil {
		t.Fatal(err)
	}
	copy(page, randomKeys(rand.New(rand.NewPCG(1, 2)), 1, size, size)[0])
	text := unsafe.String(&page[0], size)

	kerneltest.Each(t, func(t *testing.T, set kernel.Set) {
		for length := range 550 {
			keys := slices.Repeat([]string{text[:length], text[size-length:], "", text[size-length/3:]}, 4)
			checkKernel(t, set, keys)
			checkNarrow(t, set, keys)
		}
	})
}
