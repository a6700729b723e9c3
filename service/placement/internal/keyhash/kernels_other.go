//go:build !amd64 || purego

package keyhash

import "example.com/berth/service/placement/internal/kernel"

func xxh64(_ kernel.Set, hashes []uint64, keys []string) { hashGo(hashes, keys) }
