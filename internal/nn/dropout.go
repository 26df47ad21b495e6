package nn

import (
	"math/rand/v2"

	"github.com/frugal-wf/frugal/internal/cgo"
)

// maskOffsets is the number of different masks that a dropout layer draws from.
const maskOffsets = 1 << 18

// Dropout zeroes a share of its input in training, and scales the rest up to match.
//
// Drawing a number per element would cost as much as the convolutions. A mask is instead a stretch, at a random offset,
// of one fixed random sequence. That also keeps libtorch's process-wide generator out of a seeded run.
type Dropout struct {
	rate     float64
	sequence cgo.Tensor
}

// NewDropout returns a layer that drops the given share.
func NewDropout(rate float64) *Dropout { return &Dropout{rate: rate} }

// Forward implements Layer.
func (d *Dropout) Forward(p Pass, x Signal) Signal {
	if !p.training() {
		return x
	}
	if x.isInput && x.layout.cells != nil {
		return d.dropCells(p, x)
	}
	x = x.unshared(p.Scope) // equal windows must not share a mask
	shape := x.Rows.Shape()
	size := cgo.Count(shape)
	if !d.sequence.Present() || d.sequence.Shape()[0] < size+maskOffsets {
		d.extend(p.Scope, size+size/4+maskOffsets, x.Rows.DType())
	}
	offset := p.Rand.IntN(maskOffsets)
	if x.padded > 0 {
		offset -= offset % gpuVector
	}
	mask := p.Reshape(p.Narrow(d.sequence, 0, offset, size), shape...)
	return x.with(p.Mul(x.Rows, mask))
}

// dropCells blanks input cells in the layout, so that the layers after it can still share equal windows.
func (d *Dropout) dropCells(p Pass, x Signal) Signal {
	const drawBits = 16
	threshold := uint16(d.rate * (1 << drawBits))
	for _, r := range x.layout.all {
		var draws uint64
		for i, row := range r.rows {
			if draws >>= drawBits; i%(64/drawBits) == 0 {
				draws = p.Rand.Uint64()
			}
			if uint16(draws) < threshold {
				row = noCell
			}
			r.rows[i] = row
		}
	}
	x.Rows = p.Scale(x.Rows, 1/(1-d.rate))
	return x
}

// extend makes the sequence longer. Its beginning stays the same, so masks do not depend on earlier batches.
func (d *Dropout) extend(s *cgo.Scope, size int, dtype cgo.DType) {
	source := rand.New(rand.NewPCG(1, 1))
	kept := make([]bool, size)
	for i := range kept {
		kept[i] = source.Float64() >= d.rate
	}
	d.sequence.Free()
	s.Temporary(func() { d.sequence = s.Keep(s.Scale(s.Cast(cgo.From(s, kept), dtype), 1/(1-d.rate))) })
}
