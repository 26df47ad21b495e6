package supervised

import (
	"cmp"
	"context"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
)

// usualChunk is how many traces a core classifies at a time: enough to share work, few enough to stay in cache.
const usualChunk = 40

// A GPU takes large chunks from a few threads. Each thread plans its kernels anew for each size, so chunks are filled
// up with empty traces to one of a few.
const gpuChunk, gpuChunkStep, gpuThreads = 256, 32, 2

// Snapshot is a network as it was at one moment, ready for inference. It is safe for concurrent use.
type Snapshot struct {
	network *Network
	frozen  *nn.Frozen
}

// Snapshot copies the network for inference.
func (n *Network) Snapshot() (Snapshot, error) {
	snapshot := Snapshot{network: n}
	err := n.Engine.WithThreads(1).Run(func(s *cgo.Scope) { snapshot.frozen = n.layers.Freeze(s) })
	return snapshot, err
}

// Free releases the copy sooner than the garbage collector would.
func (snapshot Snapshot) Free() { snapshot.frozen.Free() }

// Logits returns the network's outputs, one row per trace.
func (snapshot Snapshot) Logits(ctx context.Context, traces dataset.Set) ([][]float32, error) {
	return snapshot.Map(ctx, traces, func(_ *cgo.Scope, outputs cgo.Tensor) cgo.Tensor { return outputs })
}

// Map returns what then makes of the network's outputs, one row per trace.
func (snapshot Snapshot) Map(ctx context.Context, traces dataset.Set, then func(s *cgo.Scope, outputs cgo.Tensor) cgo.Tensor) ([][]float32, error) {
	return snapshot.rows(ctx, traces, func(s *cgo.Scope, x nn.Signal) cgo.Tensor { return then(s, snapshot.frozen.Apply(s, x)) })
}

// Embed returns what the network's last layer reads, one row per trace.
func (snapshot Snapshot) Embed(ctx context.Context, traces dataset.Set) ([][]float32, error) {
	return snapshot.rows(ctx, traces, snapshot.frozen.Embed)
}

func (snapshot Snapshot) rows(ctx context.Context, traces dataset.Set, apply func(*cgo.Scope, nn.Signal) cgo.Tensor) ([][]float32, error) {
	n := snapshot.network
	rows, engine, size, step := make([][]float32, len(traces)), n.Engine, cmp.Or(n.design.Chunk, usualChunk), 1
	if engine.OnGPU() {
		engine, size, step = engine.WithThreads(min(engine.Threads, gpuThreads)), gpuChunk, gpuChunkStep
	}
	chunks := slices.Collect(slices.Chunk(traces, size))
	err := engine.Each(ctx, len(chunks), func(s *cgo.Scope, i int) {
		LimitGarbage()
		filled := slices.Concat(chunks[i], make(dataset.Set, (step-len(chunks[i])%step)%step))
		values := s.ReadFinite(apply(s, n.design.Input(s, filled)))
		copy(rows[i*size:][:len(chunks[i])], slices.Collect(slices.Chunk(values, len(values)/len(filled))))
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}
