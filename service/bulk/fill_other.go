//go:build !amd64 || purego

package bulk

const hasAVX2 = false

func fill(out []byte, results int, places []place, end *glue) []byte {
	return fillGo(out, results, places, end)
}
