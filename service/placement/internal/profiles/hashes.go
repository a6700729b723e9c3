package profiles

import (
	"crypto/md5"
	"encoding/binary"
	"hash/crc32"
	"math"
	"math/bits"
	"strconv"
	"strings"

	"example.com/berth/service/placement/internal/keyhash"
)

// A keyHash is a program's hash of keys. Those that agree on every key share a name.
type keyHash struct {
	name string
	sum  func(key string) uint32
	// count is how many hashes there are, if only a few thousand, and otherwise 0.
	count int
}

// forRing spreads the hashes over the 64 bits of a ring.
func (h keyHash) forRing() keyhash.Hasher { return keyhash.New32(h.name+" ring", h.sum, 32) }

func (h keyHash) forTable() keyhash.Hasher { return keyhash.New32(h.name, h.sum, 0) }

// wide puts a 32-bit hash where a ring expects it.
func wide(hash uint32) uint64 { return uint64(hash) << 32 }

const crc15Bits = 15

var (
	crcHash   = keyHash{name: "crc32", sum: keyhash.CRC32}
	crc15Hash = keyHash{name: "crc15", sum: func(key string) uint32 { return crc15(crc(key)) }, count: 1 << crc15Bits}
	md5Hash   = keyHash{name: "md5", sum: func(key string) uint32 {
		digest := md5.Sum(keyhash.Bytes(key))
		return binary.LittleEndian.Uint32(digest[:])
	}}
)

func crc(key string) uint32 { return keyhash.CRC32(key) }

// crc15 is the part of a CRC32 that memcached's old clients use.
func crc15(sum uint32) uint32 { return sum >> 16 & (1<<crc15Bits - 1) }

// retryCRC is the CRC32 of a number below 32, in decimal, and then the key.
func retryCRC(try int, key string) uint32 {
	return crc32.Update(numberCRCs[try], crc32.IEEETable, keyhash.Bytes(key))
}

var numberCRCs = func() (sums [32]uint32) {
	for i := range sums {
		sums[i] = crc(strconv.Itoa(i))
	}
	return sums
}()

// The hashes below are in no well-kept library, or differ from the standard
// ones: twemproxy reads some bytes as signed, and keeps more bits than it should.

func signed(b byte) uint32 { return uint32(int8(b)) }

// FNV's constants. Of the 64-bit ones, twemproxy keeps the low halves.
const (
	fnvBasis, fnvPrime     = 0x811c9dc5, 0x01000193
	fnv64Basis, fnv64Prime = 0x84222325, 0x1b3
)

func signedFNV1a(hash, prime uint32, key string) uint32 {
	for i := range len(key) {
		hash = (hash ^ signed(key[i])) * prime
	}
	return hash
}

func signedFNV1(hash, prime uint32, key string) uint32 {
	for i := range len(key) {
		hash = hash*prime ^ signed(key[i])
	}
	return hash
}

// crc16 has XMODEM's CRC16 in its low half, and leftovers in its high half.
func crc16(key string) (hash uint32) {
	for i := range len(key) {
		hash = hash<<8 ^ uint32(keyhash.CRC16Tables[0][byte(hash>>8)^key[i]])
	}
	return hash
}

func oneAtATime(key string) (hash uint32) {
	for i := range len(key) {
		hash += signed(key[i])
		hash += hash << 10
		hash ^= hash >> 6
	}
	hash += hash << 3
	hash ^= hash >> 11
	return hash + hash<<15
}

// hsieh is SuperFastHash, but starts at 0 and not at the length.
func hsieh(key string) (hash uint32) {
	stir := func(left, right int, extra uint32) {
		hash ^= hash<<left ^ extra
		hash += hash >> right
	}
	for ; len(key) >= 4; key = key[4:] {
		word := keyhash.Word(key)
		hash += word & 0xffff
		stir(16, 11, word>>16<<11)
	}
	hash += keyhash.Word(key) & 0xffff
	switch len(key) {
	case 3:
		stir(16, 11, signed(key[2])<<18)
	case 2:
		stir(11, 17, 0)
	case 1:
		stir(10, 1, 0)
	}
	stir(3, 5, 0)
	stir(4, 17, 0)
	stir(25, 6, 0)
	return hash
}

// jenkins is lookup3's hashlittle, with the initial value 13.
func jenkins(key string) uint32 {
	a := 0xdeadbeef + uint32(len(key)) + 13
	b, c := a, a
	for ; ; key = key[12:] {
		a += keyhash.Word(key)
		b += keyhash.Word(key[min(4, len(key)):])
		c += keyhash.Word(key[min(8, len(key)):])
		if len(key) <= 12 {
			break
		}
		for _, turn := range [...]int{4, 6, 8, 16, 19, 4} {
			a, b, c = b, c+b, (a-c)^bits.RotateLeft32(c, turn)
		}
	}
	for _, turn := range [...]int{14, 11, 25, 16, 4, 14, 24} {
		a, b, c = b, (c^b)-bits.RotateLeft32(b, turn), a
	}
	return b // after seven turns, c has come to rest here
}

func sdbm(key string) uint32 { return polynomial(0, 65599, key) }

func djb2(key string) uint32 { return polynomial(5381, 33, key) }

// polynomial does hash = hash*m + b for each byte b, four at a time so that
// the multiplications do not wait for each other.
func polynomial(hash, m uint32, key string) uint32 {
	m2 := m * m
	m3, m4 := m2*m, m2*m2
	for ; len(key) >= 4; key = key[4:] {
		hash = hash*m4 + (uint32(key[0])*m3 + uint32(key[1])*m2 + uint32(key[2])*m + uint32(key[3]))
	}
	for i := range len(key) {
		hash = hash*m + uint32(key[i])
	}
	return hash
}

// wt6 is HAProxy's own hash, whose two words decide how far they are turned next.
func wt6(key string) uint32 {
	a, b, turns := uint32(0xa53c965a), uint32(0x5ca6953a), uint16(18<<11|6)
	for i := range len(key) {
		c := uint32(key[i])
		a, b = bits.RotateLeft32(^(b+c), int(turns%32)), bits.RotateLeft32(^(a^c), int(turns>>11))
		turns = uint16(a>>16 ^ b)
	}
	return a ^ b
}

// leadingNumber is the low half of the 64-bit integer that a key begins with,
// which stops growing at either end of its range.
func leadingNumber(key string) uint32 {
	digits, negative := strings.CutPrefix(key, "-")
	sign, limit := uint64(math.MaxUint64), uint64(1<<63)
	if !negative {
		digits, sign, limit = strings.TrimPrefix(key, "+"), 1, math.MaxInt64
	}
	var number uint64
	for i := 0; i < len(digits) && digits[i]-'0' < 10; i++ {
		number = min(limit, min(number, limit/10+1)*10+uint64(digits[i]-'0'))
	}
	return uint32(sign * number)
}

// foldWords XORs the big-endian words of an address.
func foldWords(address string) (hash uint32) {
	for ; len(address) >= 4; address = address[4:] {
		hash ^= binary.BigEndian.Uint32(keyhash.Bytes(address))
	}
	return hash
}

// avalanche is a one-to-one mix of 32 bits.
func avalanche(a uint32) uint32 {
	a = a + 0x7ed55d16 + a<<12
	a = a ^ 0xc761c23c ^ a>>19
	a = a + 0x165667b1 + a<<5
	a = (a + 0xd3a2646c) ^ a<<9
	a = a + 0xfd7046c5 + a<<3
	a = a ^ 0xb55a4f09 ^ a>>16
	return a * 3221225473
}
