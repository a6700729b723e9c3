package partition

const (
	redisTag = "{}"
	slotBits = 14
)

// slotHash puts a key's Redis slot in the top bits, where a partition is read from.
// The slot is the low bits of XMODEM's CRC16, taken here four bytes at a time.
func slotHash(key string) uint64 {
	var crc uint16
	for ; len(key) >= 4; key = key[4:] {
		crc = crcs[3][byte(crc>>8)^key[0]] ^ crcs[2][byte(crc)^key[1]] ^ crcs[1][key[2]] ^ crcs[0][key[3]]
	}
	for i := range len(key) {
		crc = crc<<8 ^ crcs[0][byte(crc>>8)^key[i]]
	}
	return uint64(crc) << (64 - slotBits)
}

// crcs[n][b] is the CRC of the byte b followed by n zero bytes.
var crcs = func() (crcs [4][256]uint16) {
	for b := range 256 {
		crc := uint16(b) << 8
		for n := range crcs {
			for range 8 {
				crc = crc<<1 ^ crc>>15*0x1021
			}
			crcs[n][b] = crc
		}
	}
	return crcs
}()
