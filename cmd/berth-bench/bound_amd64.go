//go:build !purego

package main

var bounds = map[string]bound{"AVX2": {8, multipliesAVX2, scoresAVX2}, "AVX-512": {16, multipliesAVX512, scoresAVX512}}

func multipliesAVX2(vectors int)
func scoresAVX2(vectors int)
func multipliesAVX512(vectors int)
func scoresAVX512(vectors int)
