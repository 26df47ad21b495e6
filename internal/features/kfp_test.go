package features

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
)

func smallTrace() dataset.Trace {
	return dataset.Trace{Directions: []dataset.Direction{1, -1, -1, 1, -1}, Times: []float64{10, 10.5, 11, 11.5, 14}}
}

func TestKFPByHand(t *testing.T) {
	f := KFP(smallTrace())
	require.Len(t, f, KFPWidth)
	for start, want := range map[int][]float64{
		0:   {3, 1.5, 2.5, 1.75, 1.5, 1, 1.25, 0, math.Sqrt(0.75), 2.375, 1.5, 1},
		12:  {0.75, 1, 2.5, 4, 0.375, 0.75, 1.125, 1.5, 0.5, 1, 1.5, 4},
		24:  {3, 2, 5, 3, 2, 3, 2},
		31:  {0, 2, 1.25, math.Sqrt(19) / 4, 1.5, 7.0 / 3, 1.5, math.Sqrt(14) / 3},
		39:  {2, 1, 0, 3, 2, 0.6, 0.4},
		117: {0, 0, 0, 0, 3},
		138: {2, 5, 17.375 + math.Sqrt(0.75), 19, 10},
		143: {2, 3, 1, 0, 1, 0},
	} {
		assert.InDeltaSlice(t, want, f[start:start+len(want)], 1e-5, "from feature %d", start)
	}
}

func TestSliceSumsMatchThePlainForm(t *testing.T) {
	for length := 1; length < 300; length++ {
		counts := make([]float64, length)
		for i := range counts {
			counts[i] = float64(i + 1)
		}
		var want []float64
		for q, w := 0.0, float64(length)/70; q < float64(length); q += w {
			want = append(want, 0)
			for _, count := range counts[int(q):min(int(q+w), length)] {
				want[len(want)-1] += count
			}
		}
		require.Equal(t, padded(want, 71), denseSeries(counts).sliceSums(70), "length %d", length)
	}
}

func oddTraces() map[string]dataset.Trace {
	two := []dataset.Direction{1, -1}
	return map[string]dataset.Trace{
		"empty":    {},
		"one cell": {Directions: two[:1], Times: []float64{3}},
		"no times": {Directions: two},
		"unsorted": {Directions: two, Times: []float64{5, -2}},
		"endless":  {Directions: two, Times: []float64{-math.MaxFloat64, math.MaxFloat64}},
	}
}

func notFinite(x float32) bool { return !(math.Abs(float64(x)) <= math.MaxFloat32) }

func TestKFPIsAlwaysFinite(t *testing.T) {
	for name, trace := range oddTraces() {
		f := KFP(trace)
		assert.Len(t, f, KFPWidth, name)
		assert.Equal(t, -1, slices.IndexFunc(f, notFinite), name)
	}
}
