//go:build !linux

package dataset

func prepare([]byte) {}
