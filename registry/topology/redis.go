package topology

// The labels by which a Redis master is known across a failover or a change of address.
const (
	RedisIDLabel       = "redis_id"
	RedisReplicasLabel = "redis_replicas" // their ids, between spaces
)
