package engine

// Partitioned is an Engine whose keys fall into numbered partitions, which a
// rollout shifts whole.
type Partitioned interface {
	Partitions() int
	Partition(key string) int
}
