// Package seed derives independent random streams from a run's one seed.
package seed

import (
	"crypto/sha256"
	"encoding/binary"
	"math/rand/v2"
)

// New returns the stream for one copy of a named thing, such as a trace.
// It depends on its arguments alone, so results do not change with the order or the parallelism of the work.
// The stream is predictable: it must never drive live padding.
func New(seed uint64, name string, copy int) *rand.Rand {
	// The numbers have a fixed width and come first, so no two argument lists hash the same bytes.
	key := make([]byte, 0, 128)
	key = binary.LittleEndian.AppendUint64(key, seed)
	key = binary.LittleEndian.AppendUint64(key, uint64(copy))
	sum := sha256.Sum256(append(key, name...))
	return rand.New(rand.NewPCG(binary.LittleEndian.Uint64(sum[:8]), binary.LittleEndian.Uint64(sum[8:16])))
}
