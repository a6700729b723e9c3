package partition

import "example.com/berth/service/placement/internal/keyhash"

const (
	redisTag = "{}"
	slotBits = 14
)

// slotHash puts a key's Redis slot in the top bits, where a partition is read from.
// The slot is the low bits of XMODEM's CRC16, taken here four bytes at a time.
func slotHash(key string) uint64 {
	crcs, crc := &keyhash.CRC16Tables, uint16(0)
	for ; len(key) >= 4; key = key[4:] {
		crc = crcs[3][byte(crc>>8)^key[0]] ^ crcs[2][byte(crc)^key[1]] ^ crcs[1][key[2]] ^ crcs[0][key[3]]
	}
	for i := range len(key) {
		crc = crc<<8 ^ crcs[0][byte(crc>>8)^key[i]]
	}
	return uint64(crc) << (64 - slotBits)
}
