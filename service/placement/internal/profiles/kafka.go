package profiles

import (
	"context"
	"hash/fnv"
	"math"

	"example.com/berth/registry/topology"
	"example.com/berth/service/placement/internal/engine"
	"example.com/berth/service/placement/internal/keyhash"
	"example.com/berth/service/placement/internal/slots"
)

var kafka = tableProfile(engine.Algorithm{
	Info: engine.Info{
		Name:        "kafka",
		Description: "A Kafka producer's choice of partition for a keyed record. The nodes are the partitions, in order from 0.",
		Options: []engine.Option{{
			Name: "hash", Type: engine.String, Default: "murmur2", Choices: []string{"murmur2", "crc32", "fnv1a", "fnv1a-masked"},
			Description: "The client's hash: murmur2 for Java and franz-go, crc32 for librdkafka, fnv1a for sarama, fnv1a-masked for its reference partitioner.",
		}},
		Limits: withoutDown,
	},
	Build: func(_ context.Context, t topology.Topology) engine.Engine {
		table := slots.New(kafkaHashes[t.Options.Text("hash")].forTable(), 0, listed(t))
		if t.Options.Text("hash") == "crc32" {
			return emptyKey{table, engine.NoOwner}
		}
		return table
	},
})

var kafkaHashes = map[string]keyHash{
	"crc32":        crcHash,
	"murmur2":      {name: "kafka murmur2", sum: func(key string) uint32 { return murmur2(0x9747b28c, key) & math.MaxInt32 }},
	"fnv1a-masked": {name: "masked fnv1a", sum: func(key string) uint32 { return fnv1a(key) & math.MaxInt32 }},
	"fnv1a": {name: "absolute fnv1a", sum: func(key string) uint32 {
		hash := fnv1a(key)
		return min(hash, -hash)
	}},
}

func fnv1a(key string) uint32 {
	hash := fnv.New32a()
	hash.Write(keyhash.Bytes(key))
	return hash.Sum32()
}
