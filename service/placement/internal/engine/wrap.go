package engine

import "example.com/berth/registry/topology"

// A KeyChecker is an Engine that cannot place every key.
type KeyChecker interface {
	// CheckKeys returns [RefuseKey]'s error for the first such key.
	CheckKeys(keys []string) error
}

// RefuseKey says why a key cannot be placed.
func RefuseKey(key string, cause error) error {
	return topology.Errorf("keys", "key %.80q: %v", key, cause)
}

// A Wrapper is an Engine that prepares keys for another, whose arcs or slots
// still tell how keys are shared.
type Wrapper interface {
	Unwrap() Engine
}

// Core returns the engine inside any wrappers.
func Core(e Engine) Engine {
	if wrapper, ok := e.(Wrapper); ok {
		return Core(wrapper.Unwrap())
	}
	return e
}
