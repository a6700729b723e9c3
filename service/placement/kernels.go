package placement

import "example.com/berth/service/placement/internal/kernel"

// Kernels names the code that this build runs on this CPU: "AVX-512", "AVX2", "NEON" or "Go".
// It decides speed only, never an owner.
func Kernels() string { return kernel.Best.String() }
