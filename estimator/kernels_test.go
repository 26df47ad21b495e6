package estimator

import (
	"math"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/seed"
)

func TestMaskMatchesItsPlainTwin(t *testing.T) {
	rng := seed.New(1, "mask", 0)
	// Small whole numbers make many columns sit exactly on a gate.
	values := func() []float32 {
		v := make([]float32, maskWidth)
		for j := range v {
			v[j] = float32(rng.IntN(7) - 3)
		}
		return v
	}
	for range 100 {
		products, offsets, floors, row := values(), values(), values(), values()
		floors[rng.IntN(maskWidth)] = float32(math.Inf(-1))
		require.Equal(t, plainMask(products, offsets, floors, row[0], row[1]), mask(products, offsets, floors, row[0], row[1]))
	}
}

func TestAddSquaresMatchesItsPlainTwin(t *testing.T) {
	rng := seed.New(1, "squares", 0)
	for _, width := range []int{lanes, 40 * lanes} {
		x, y := gaussian(width, 0)(0, rng), gaussian(width, 0)(0, rng)
		want := [lanes]float64{1, 2, 3}
		got := want
		plainAddSquares(&want, x, y, 0.3, 0.7)
		addSquares(&got, x, y, 0.3, 0.7)
		require.Equal(t, want, got)
	}
}

func TestIntegerProductsStayWithinTheirBound(t *testing.T) {
	if !hasIntegerKernel {
		t.Skip("the processor lacks AVX2")
	}
	rng := seed.New(1, "integers", 0)
	for _, width := range []int{1, 2, 7, 512, 70_001} {
		// The first rows are the extremes: equal values all round one way, and a single value fills 16 bits.
		filled := func(rows, panel int) *block {
			b := &block{span: span{0, rows}, width: width, values: make([]float32, rows*width), norms: make([]float64, rows)}
			for i := range rows {
				for j := range width {
					x := []float32{1, -1, float32(one(j == 0)), -float32(one(j == 0)), float32(rng.NormFloat64())}[min(i, 4)]
					b.row(i)[j], b.norms[i] = x, b.norms[i]+float64(x)*float64(x)
				}
			}
			b.round(b, panel)
			return b
		}
		a, b := filled(kernelRows, kernelRows), filled(2*panelColumns, panelColumns)
		out := make([]float32, a.len()*b.len()+1)
		multiplyPanels(out, a.integers, b.integers)
		require.Zero(t, out[len(out)-1])
		for k, got := range out[:len(out)-1] {
			i, j, want := k/b.len(), k%b.len(), 0.0
			for c, x := range a.row(i) {
				want += float64(x) * float64(b.row(j)[c])
			}
			require.InDelta(t, want, got, 2*integerRounding(width)*math.Sqrt(a.norms[i]*b.norms[j]), "width %d, pair %d", width, k)
		}
	}
}
