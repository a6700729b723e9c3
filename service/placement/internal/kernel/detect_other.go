//go:build !(amd64 || arm64) || purego

package kernel

func detect() []Set { return []Set{Go} }
