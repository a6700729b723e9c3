package keyhash

// CRC16Tables holds at [n][b] XMODEM's CRC16 of the byte b followed by n zero bytes.
var CRC16Tables = func() (crcs [4][256]uint16) {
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
