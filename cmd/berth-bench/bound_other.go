//go:build !(amd64 || arm64) || purego

package main

var bounds map[string]bound
