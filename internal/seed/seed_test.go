package seed_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/frugal-wf/frugal/internal/seed"
)

// Published results rest on this stream. The value is SHA-256 and PCG-DXSM worked out in Python.
func TestStreamIsPinned(t *testing.T) {
	assert.Equal(t, uint64(13089907582054991046), seed.New(1, "3-7", 2).Uint64())
}

func TestNeighbouringArgumentsGiveUnrelatedStreams(t *testing.T) {
	seen := make(map[float64]bool)
	sum := 0.0
	for s := range uint64(20) {
		for _, name := range []string{"", "0", "1", "0-1", "1-0"} {
			for n := range 20 {
				first := seed.New(s, name, n).Float64()
				seen[first] = true
				sum += first
			}
		}
	}
	assert.Len(t, seen, 2000)
	assert.InDelta(t, 0.5, sum/2000, 0.02)
}

func BenchmarkNew(b *testing.B) {
	for b.Loop() {
		seed.New(1, "42-17", 3)
	}
}
