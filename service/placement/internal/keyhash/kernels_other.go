//go:build !amd64 || purego

package keyhash

import (
	"github.com/cespare/xxhash/v2"

	"example.com/berth/service/placement/internal/kernel"
)

func sum(_ kernel.Set, key string) uint64 { return xxhash.Sum64String(key) }

func xxh64(_ kernel.Set, hashes []uint64, keys []string) { hashGo(hashes, keys) }

func (lanes) hash(kernel.Set, []uint64, []string) int { return 0 }
