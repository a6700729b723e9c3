package spell

// Stride is how many bytes are copied at once.
const Stride = 64

// AppendShort is append(out, text...). But append branches on the length, which
// the CPU cannot guess, so this copies a whole stride wherever both slices have
// the capacity, and leaves the excess to be overwritten.
func AppendShort(out, text []byte) []byte {
	n := len(out)
	if len(text) > Stride || cap(text) < Stride || cap(out)-n < Stride {
		return append(out, text...)
	}
	to, from := (*[Stride]byte)(out[n:n+Stride]), (*[Stride]byte)(text[:Stride])
	*(*[16]byte)(to[0:]) = [16]byte(from[0:])
	*(*[16]byte)(to[16:]) = [16]byte(from[16:])
	*(*[16]byte)(to[32:]) = [16]byte(from[32:])
	*(*[16]byte)(to[48:]) = [16]byte(from[48:])
	return out[:n+len(text)]
}
