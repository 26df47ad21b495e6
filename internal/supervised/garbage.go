package supervised

import (
	"runtime"
	"runtime/metrics"
)

const mostGarbageBytes = 256 << 20

// LimitGarbage collects once much has been allocated since the last collection. Left alone, Go would let garbage grow
// as large as the traces. Those hold few pointers, so that a collection takes milliseconds.
func LimitGarbage() {
	samples := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}, {Name: "/gc/heap/live:bytes"}}
	metrics.Read(samples)
	if samples[0].Value.Uint64() > samples[1].Value.Uint64()+mostGarbageBytes {
		runtime.GC()
	}
}
