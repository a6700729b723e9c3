package main

import (
	"fmt"
	"hash/crc32"
	"hash/fnv"
	"net/netip"

	"github.com/bradfitz/gomemcache/memcache"
	"github.com/twmb/franz-go/pkg/kgo"

	"example.com/berth/registry/topology"
)

// tableRows times the tables of slots, and dalli: against the Go library where
// there is one, and otherwise against the hash alone, as it is usually written.
func tableRows(b *bench) {
	const n = 100
	race := func(algorithm, option string, options topology.Options, keys func() []string, speedup, atMost float64, peer func() contestant) {
		r := usual.row(algorithm+option, n)
		r.speedup, r.atMost = speedup, atMost
		b.race(r, func() (_, _ contestant) {
			return locating(compile(cluster(algorithm, n, func(t *topology.Topology) { t.Options = options })), keys(), usualBatch), peer()
		})
	}
	race("gomemcache", "", nil, shortKeys, 2, 0, func() contestant { return serverList(n) })
	race("kafka", ", murmur2", nil, shortKeys, 2, 0, franz(n, nil))
	race("kafka", ", fnv1a", topology.Options{"hash": "fnv1a"}, shortKeys, 2, 0, franz(n, kgo.SaramaCompatHasher(fnv1a)))

	alone := func(name string, hash func([]byte) uint32) func() contestant {
		return func() contestant { return oneByOne(name+" alone", keyBytes(""), hash) }
	}
	race("kafka", ", crc32", topology.Options{"hash": "crc32"}, shortKeys, 0, 1.3, alone("CRC32", crc32.ChecksumIEEE)) // librdkafka's
	race("dalli", "", nil, shortKeys, 0, 1.3, alone("CRC32", crc32.ChecksumIEEE))
	race("twemproxy-modula", "", nil, shortKeys, 0, 1.3, alone("FNV-1a", fnv1a))
	race("haproxy-map", "", nil, shortKeys, 0, 1.3, alone("sdbm", sdbm))

	parsing := func() contestant { return oneByOne("netip.ParseAddr alone", addresses(), netip.MustParseAddr) }
	race("nginx-ip-hash", "", nil, addresses, 0, 1.3, parsing)
	race("haproxy-map", ", source", topology.Options{"balance": "source"}, addresses, 0, 1.3, parsing)
}

func serverList(n int) contestant {
	var list memcache.ServerList
	servers := make([]string, n)
	for i := range servers {
		servers[i] = fmt.Sprint("127.0.0.1:", 1+i) // numeric, as the list resolves names
	}
	if err := list.SetServers(servers...); err != nil {
		panic(err)
	}
	return oneByOne("gomemcache", shortKeys(), func(key string) bool {
		server, _ := list.PickServer(key)
		return server != nil
	})
}

// franz is franz-go's partitioner, with its own hash if hasher is nil.
func franz(n int, hasher kgo.PartitionerHasher) func() contestant {
	return func() contestant {
		partitioner, record := kgo.StickyKeyPartitioner(hasher).ForTopic("topic"), new(kgo.Record)
		return oneByOne("franz-go", keyBytes(""), func(key []byte) int {
			record.Key = key
			return partitioner.Partition(record, n)
		})
	}
}

func fnv1a(key []byte) uint32 {
	hash := fnv.New32a()
	hash.Write(key)
	return hash.Sum32()
}

func sdbm(key []byte) (hash uint32) {
	for _, b := range key {
		hash = hash*65599 + uint32(b)
	}
	return hash
}
