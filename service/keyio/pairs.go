package keyio

import "unsafe"

// stride is how many bytes copyStride moves.
const stride = 64

// appendPairs appends each key of b and then ends[its owner]. Each of ends must
// have stride bytes of memory after it.
//
// Two appends for each key would do the same. But append branches on the length,
// which the CPU cannot guess, so this copies a fixed stride wherever that stays
// inside both buffers, and lets the next copy overwrite the excess.
func (b *Batch) appendPairs(out []byte, owners []int32, ends []string) []byte {
	text, lastStart := uintptr(unsafe.Pointer(unsafe.SliceData(b.Text))), max(0, len(b.Text)-stride)
	for i, key := range b.Keys {
		end, n := ends[owners[i]], len(out)
		offset := uintptr(unsafe.Pointer(unsafe.StringData(key))) - text
		if len(key) > stride || len(end) > stride || offset >= uintptr(lastStart) || cap(out)-n < 2*stride {
			out = append(append(out, key...), end...)
			continue
		}
		to := unsafe.Add(unsafe.Pointer(unsafe.SliceData(out)), n)
		copyStride(to, key)
		copyStride(unsafe.Add(to, len(key)), end)
		out = out[:n+len(key)+len(end)]
	}
	return out
}

// copyStride compiles to four loads and four stores.
func copyStride(to unsafe.Pointer, s string) {
	dst, src := (*[4][16]byte)(to), (*[4][16]byte)(unsafe.Pointer(unsafe.StringData(s)))
	dst[0] = src[0]
	dst[1] = src[1]
	dst[2] = src[2]
	dst[3] = src[3]
}
