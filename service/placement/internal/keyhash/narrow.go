package keyhash

import (
	"encoding/binary"
	"hash/crc32"
	"hash/fnv"

	"example.com/berth/service/placement/internal/kernel"
)

// A narrow is a hash of 32 bits.
type narrow struct {
	sum   func(key string) uint32
	shift uint
	lanes lanes
	sign  Sign
}

// lanes names the kernel that does the same as a narrow's sum, if there is one.
type lanes int

const (
	murmur2Lanes lanes = iota + 1
	fnv1aLanes
)

// New32 is [New] for a function of 32 bits, which are then shifted left.
func New32(name string, sum func(key string) uint32, shift uint) Hasher {
	return narrow{sum: sum, shift: shift}.hasher(name)
}

// A Sign is a way to make a signed hash positive.
type Sign string

// Kafka's clients either clear the sign bit or take the absolute value.
const (
	Masked   Sign = "masked"
	Absolute Sign = "absolute"
)

// KafkaMurmur2 is MurmurHash2 with Kafka's seed, and [Masked].
var KafkaMurmur2 = narrow{sum: func(key string) uint32 { return Murmur2(0x9747b28c, key) }, lanes: murmur2Lanes, sign: Masked}.hasher("kafka murmur2")

// KafkaFNV1a is [FNV1a] made positive.
func KafkaFNV1a(sign Sign) Hasher {
	return narrow{sum: FNV1a, lanes: fnv1aLanes, sign: sign}.hasher(string(sign) + " fnv1a")
}

func (n narrow) hasher(name string) Hasher {
	return Hasher{name: name, narrow: &n, sum: func(key string) uint64 {
		hash := [1]uint64{uint64(n.sum(key)) << (n.shift % 64)}
		n.sign.drop(hash[:])
		return hash[0]
	}}
}

func (n *narrow) sumAll(set kernel.Set, hashes []uint64, keys []string) {
	sum, shift := n.sum, n.shift%64
	for i := n.lanes.hash(set, hashes, keys); i < len(keys); i++ {
		hashes[i] = uint64(sum(keys[i])) << shift
	}
	n.sign.drop(hashes)
}

func (s Sign) drop(hashes []uint64) {
	for i := 0; s != "" && i < len(hashes); i++ {
		if hash := uint32(hashes[i]); s == Absolute {
			hashes[i] = uint64(min(hash, -hash))
		} else {
			hashes[i] = uint64(hash &^ (1 << 31))
		}
	}
}

// FNV1a is the standard hash of 32 bits.
func FNV1a(key string) uint32 {
	hash := fnv.New32a()
	hash.Write(Bytes(key))
	return hash.Sum32()
}

// Murmur2 is MurmurHash2, which no well-kept library exports.
func Murmur2(seed uint32, key string) uint32 {
	const m = 0x5bd1e995
	hash := seed ^ uint32(len(key))
	for ; len(key) >= 4; key = key[4:] {
		k := Word(key) * m
		hash = hash*m ^ (k^k>>24)*m
	}
	if key != "" {
		hash = (hash ^ Word(key)) * m
	}
	hash = (hash ^ hash>>13) * m
	return hash ^ hash>>15
}

// Word reads up to the first four bytes, little-endian.
func Word(text string) (word uint32) {
	if len(text) >= 4 {
		return binary.LittleEndian.Uint32(Bytes(text))
	}
	for i := range len(text) {
		word |= uint32(text[i]) << (8 * i)
	}
	return word
}

// CRC32 is crc32.ChecksumIEEE. On short keys, that takes its last bytes one by
// one, while this takes them as one word, in half the time.
func CRC32(key string) uint32 {
	rest := Bytes(key)
	if len(rest) < 8 || len(rest) >= 64 {
		return crc32.ChecksumIEEE(rest)
	}
	sum, last := uint64(1<<32-1), binary.LittleEndian.Uint64(rest[len(rest)-8:])
	for ; len(rest) > 8; rest = rest[8:] {
		sum = crcOfWord(sum ^ binary.LittleEndian.Uint64(rest))
	}
	// Leading zeros leave a CRC of 0 as it is. What the bytes do not cover of sum only moves down.
	zeros := uint(64-8*len(rest)) % 64
	return ^uint32(crcOfWord((last>>zeros^sum)<<zeros) ^ sum>>8>>((56-zeros)%64))
}

func crcOfWord(w uint64) uint64 {
	t := &crcTables
	return uint64(t[7][byte(w)] ^ t[6][byte(w>>8)] ^ t[5][byte(w>>16)] ^ t[4][byte(w>>24)] ^
		t[3][byte(w>>32)] ^ t[2][byte(w>>40)] ^ t[1][byte(w>>48)] ^ t[0][w>>56])
}

// crcTables[n] holds the CRC of each byte when n zeros follow it.
var crcTables = func() (tables [8]crc32.Table) {
	tables[0] = *crc32.IEEETable
	for n := 1; n < len(tables); n++ {
		for b, sum := range tables[n-1] {
			tables[n][b] = tables[0][byte(sum)] ^ sum>>8
		}
	}
	return tables
}()
