//go:build !purego

package main

var bounds = map[string]bound{"NEON": {4, multipliesNEON, scoresNEON}}

func multipliesNEON(vectors int)
func scoresNEON(vectors int)
