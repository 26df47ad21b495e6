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
	rows, size := make([][]float32, len(traces)), cmp.Or(n.design.Chunk, usualChunk)
	chunks := slices.Collect(slices.Chunk(traces, size))
	err := n.Engine.Each(ctx, len(chunks), func(s *cgo.Scope, i int) {
		LimitGarbage()
		values := s.ReadFinite(apply(s, n.design.Input(s, chunks[i])))
		copy(rows[i*size:], slices.Collect(slices.Chunk(values, len(values)/len(chunks[i]))))
	})
	if err != nil {
		return nil, err
	}
	return rows, nil
}
