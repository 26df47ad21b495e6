package nn

import (
	"math"
	"sync"

	"gonum.org/v1/gonum/mat"

	"github.com/frugal-wf/frugal/internal/cgo"
)

// Toom–Cook (Winograd) convolution: a tile of four outputs of a kernel with k taps takes k + 3 multiplications in
// place of 4k. The inputs and the taps are spread over k + 3 points, multiplied point by point, and collected.

const tileOutputs = 4

// tilePoints keep rounding errors near 1e-6 in float32. The last point of a tile is always infinity.
var tilePoints = []float64{0, 1, -1, 2, -2, 0.5, -0.5, 4, -0.25, -4. / 3}

// tilesPay reports whether the multiplications saved outweigh the extra passes over memory.
func tilesPay(s *cgo.Scope, w Window, weight cgo.Tensor) bool {
	shape := weight.Shape()
	return s.PreferProducts && w.stride() == 1 && w.Kernel >= 3 && w.Kernel+tileOutputs-1 <= len(tilePoints)+1 &&
		w.Kernel*min(shape[0], 2*shape[2]) >= smallestTiledKernel
}

// smallestTiledKernel is in taps times channels. It is a variable so that tests can tile their small networks.
var smallestTiledKernel = 384

// tileMatrices holds the three linear maps, for one number of taps.
type tileMatrices struct{ inputs, taps, outputs *mat.Dense }

var tileMatricesByTaps = sync.OnceValue(func() map[int]tileMatrices {
	all := map[int]tileMatrices{}
	for points := tileOutputs; points <= len(tilePoints)+1; points++ {
		// evaluate maps a polynomial's coefficients to its values at the points.
		evaluate := func(coefficients int) *mat.Dense {
			m := mat.NewDense(points, coefficients, nil)
			m.Apply(func(i, j int, _ float64) float64 {
				if i < points-1 {
					return math.Pow(tilePoints[i], float64(j))
				}
				return float64((j + 1) / coefficients) // at infinity, the leading coefficient
			}, m)
			return m
		}
		var interpolate mat.Dense
		_ = interpolate.Inverse(evaluate(points).T()) // the points are distinct
		taps := points - tileOutputs + 1
		all[taps] = tileMatrices{&interpolate, evaluate(taps), mat.DenseCopyOf(evaluate(tileOutputs).T())}
	}
	return all
})

func fromMatrix(s *cgo.Scope, m *mat.Dense, dtype cgo.DType) cgo.Tensor {
	rows, columns := m.Dims()
	return s.Cast(cgo.From(s, m.RawMatrix().Data, rows, columns), dtype)
}

// spreadWeight turns [out, taps, in] into [points, in, out].
func spreadWeight(s *cgo.Scope, weight cgo.Tensor) cgo.Tensor {
	shape := weight.Shape()
	spread := s.MatMul(fromMatrix(s, tileMatricesByTaps()[shape[1]].taps, weight.DType()), s.Reshape(s.Permute(weight, 1, 0, 2), shape[1], -1))
	return s.Permute(s.Reshape(spread, -1, shape[0], shape[2]), 0, 2, 1)
}

func convolveTiles(s *cgo.Scope, x Signal, w Window, k kernel) Signal {
	matrices, dtype, points := tileMatricesByTaps()[w.Kernel], x.Rows.DType(), w.Kernel+tileOutputs-1
	if !k.spread.Present() {
		k.spread = spreadWeight(s, k.weight)
	}
	rows, out := x.layout.tile(w)
	tiles := len(rows) / points
	// Each stage is freed at once, so that the next but one finds its memory still in the cache.
	inputs := s.Only(func() cgo.Tensor {
		return s.MatMul(fromMatrix(s, matrices.inputs, dtype), s.Reshape(gather(s, x.Rows, rows), points, -1))
	})
	products := s.Only(func() cgo.Tensor {
		return s.Reshape(s.MatMuls(s.Reshape(inputs, points, tiles, -1), k.spread), points, -1)
	})
	inputs.Free()
	if k.bias.Present() && !s.Recording() { // every output takes the product at the point 1 once
		s.AddInPlace(s.Reshape(s.Narrow(products, 0, 1, 1), tiles, -1), k.bias)
	}
	outputs := s.Reshape(s.MatMul(fromMatrix(s, matrices.outputs, dtype), products), tileOutputs*tiles, -1)
	products.Free()
	if k.bias.Present() && s.Recording() {
		outputs = s.Add(outputs, k.bias)
	}
	return Signal{Rows: outputs, layout: out}
}

// tile covers w's outputs with tiles, whose positions are a dilation apart. It returns the first input row of every
// tile, then the second, and so on; and where the outputs will be, which is in the same order.
func (l *layout) tile(w Window) (rows []int32, out *layout) {
	out = l.after(w)
	step, points, tiles := w.dilation(), w.Kernel+tileOutputs-1, 0
	eachTile := func(r run, visit func(first int)) {
		for block := 0; block < len(r.rows); block += tileOutputs * step {
			for first := block; first < min(block+step, len(r.rows)); first++ {
				visit(first)
			}
		}
	}
	for _, r := range out.all {
		eachTile(r, func(int) { tiles++ })
	}
	rows = make([]int32, points*tiles)
	var inputs []int32
	tile := 0
	for sequence, r := range out.all {
		inputs = l.appendRows(inputs[:0], sequence, r.start-w.PadLeft, r.end()-w.PadLeft+(points-1)*step)
		eachTile(r, func(first int) {
			for i := range points {
				rows[i*tiles+tile] = inputs[first+i*step]
			}
			for i := 0; i < tileOutputs && first+i*step < len(r.rows); i++ {
				r.rows[first+i*step] = int32(i*tiles + tile)
			}
			tile++
		})
	}
	return rows, out
}
