package nn

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/libtorch/torchtest"
)

func TestMain(m *testing.M) { torchtest.Main(m) }

const inputLength = 120

// inFloat64 runs work at a precision where finite differences are exact enough.
func inFloat64(t *testing.T, work func(s *cgo.Scope, b *Builder)) {
	t.Helper()
	engine, err := cgo.NewEngine(cgo.Options{Threads: 1})
	require.NoError(t, err)
	engine.Exact, engine.Fast, engine.PadBatches = cgo.Float64, cgo.Float64, false
	require.NoError(t, engine.Run(func(s *cgo.Scope) { work(s, &Builder{Scope: s, Rand: stream(1)}) }))
}

func stream(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

// someTraces has empty, short, nearly full, full and overlong traces.
func someTraces(random *rand.Rand) (traces dataset.Set) {
	for _, length := range []int{0, 1, 37, 64, inputLength - 2, inputLength, inputLength + 30} {
		directions := slices.Repeat([]dataset.Direction{dataset.Incoming}, length)
		for i := range directions {
			if random.IntN(4) == 0 {
				directions[i] = dataset.Outgoing
			}
		}
		traces = append(traces, dataset.Trace{Directions: directions})
	}
	return traces
}

// randomNetwork has convolutions and poolings of any geometry, and normalisations that are not at their initial values.
func randomNetwork(b *Builder, random *rand.Rand, dropout float64) (layers Sequential) {
	length, width := inputLength, 1
	window := func(stride, dilation int) Window {
		w := Window{Kernel: 1 + random.IntN(8), Stride: stride, Dilation: dilation}
		w.PadLeft, w.PadRight = random.IntN(w.span()), w.span()/2+random.IntN(w.span()-w.span()/2)
		length = w.Length(length)
		return w
	}
	norm := func(name string, channels int) Layer {
		bn := b.BatchNorm(name, channels)
		for _, w := range b.Weights[len(b.Weights)-4:] {
			b.Scope.CopyInPlace(w.Tensor, b.fill(func() float64 { return 0.5 + random.Float64() }, []int{channels}))
		}
		return bn
	}
	for i, activation := range []Layer{ELU{}, ELU{}, ReLU{}, ReLU{}} {
		w := window(1+random.IntN(4)/3, 1+random.IntN(3)/2)
		layers = append(layers, b.Conv(fmt.Sprint("conv", i), width, 3, w, i%2 == 0), norm(fmt.Sprint("norm", i), 3), activation)
		if width = 3; i%2 == 1 {
			layers = append(layers, MaxPool{window(1+random.IntN(2), 1)})
		}
		if dropout > 0 {
			layers = append(layers, NewDropout(dropout))
		}
	}
	return append(layers, Flatten{}, b.Linear("hidden", length*width, 4, false), norm("norm", 4), ELU{}, Widen{}, b.Linear("out", 4, 3, true))
}

// randomBranchingNetwork has every layer that randomNetwork lacks, and reads two lanes.
func randomBranchingNetwork(b *Builder, random *rand.Rand, dropout float64) Sequential {
	dilated := func(stride int) Window {
		dilation := 1 + random.IntN(8)
		left := dilation * (1 + random.IntN(2))
		return Window{Kernel: 3, Stride: stride, Dilation: dilation, PadLeft: left, PadRight: 2*dilation - left}
	}
	twin := Window{Kernel: 3 + random.IntN(4), PadLeft: 1, PadRight: 1}
	layers := Sequential{
		b.TwinConv("twin0", 1, 2, twin, b.Normal(0.2)), b.BatchNorm("lanes0", 2), ELU{},
		b.TwinConv("twin1", 2, 4, twin, b.Normal(0.2)), b.BatchNorm("lanes1", 4), ELU{}, MergeLanes{}, Lengthen{},
		Residual{Main: Sequential{b.Conv("same", 2, 2, dilated(1), true), b.BatchNorm("norm0", 2)}}, ELU{},
		Residual{
			Sequential{b.Conv("halve", 2, 3, dilated(2), false), ELU{}, b.Conv("second", 3, 3, dilated(1), false)},
			Sequential{b.Conv("shortcut", 2, 3, Window{Kernel: 1, Stride: 2}, false)},
		},
	}
	if dropout > 0 {
		layers = append(layers, NewDropout(dropout))
	}
	return append(layers, Branches{{Average{}}, {Peak{}}}, b.BatchNorm("pooled", 6), Widen{}, b.Linear("out", 6, 3, true))
}

// withSilences writes two values per cell, except in stretches of a trace that it leaves blank.
func withSilences(t dataset.Trace, values []float32) {
	for cell, direction := range t.Directions[:min(t.Len(), inputLength)] {
		if cell%50 < 12+t.Len()%20 {
			values[2*cell], values[2*cell+1] = float32(direction), float32(cell%7)/4
		}
	}
}

// eachCase runs check on networks of both kinds, by every route that a convolution can take.
func eachCase(t *testing.T, seeds uint64, dropout float64, check func(s *cgo.Scope, b *Builder, network Sequential, input func() Signal, padded dense)) {
	defer func(usual int) { smallestTiledKernel = usual }(smallestTiledKernel)
	for seed := range seeds {
		inFloat64(t, func(s *cgo.Scope, b *Builder) {
			s.PreferProducts, smallestTiledKernel = seed%3 > 0, 1000*int(seed%3%2)
			s.PadBatches = seed%8 >= 6
			random := stream(seed)
			traces := someTraces(random)
			if seed%4 == 0 { // so that windows are still worth sharing several layers on
				traces = slices.Repeat(traces, 3)
			}
			if seed%2 == 0 {
				check(s, b, randomNetwork(b, random, dropout), func() Signal { return Directions(s, traces, inputLength) }, denseDirections(traces, inputLength))
				return
			}
			padded := build(len(traces), inputLength, 2, func(i, position, channel int) float64 {
				values := make([]float32, 2*inputLength)
				withSilences(traces[i], values)
				return float64(values[2*position+channel])
			})
			check(s, b, randomBranchingNetwork(b, random, dropout), func() Signal { return Values(s, traces, inputLength, 2, withSilences) }, padded)
		})
		require.False(t, t.Failed(), "seed %d", seed)
	}
}

func TestSharedRowsGiveThePaddedBatchsOutputs(t *testing.T) {
	eachCase(t, 48, 0, func(s *cgo.Scope, b *Builder, network Sequential, input func() Signal, padded dense) {
		inference := padded.forward(network, false).values()
		assert.InDeltaSlice(t, inference, cgo.Read[float64](network.Forward(Pass{Scope: s}, input()).Rows), 1e-9, "inference")
		assert.InDeltaSlice(t, inference, cgo.Read[float64](network.Freeze(s).Apply(s, input())), 1e-9, "frozen")
		training := cgo.Read[float64](network.Forward(Pass{Scope: s, Rand: b.Rand}, input()).Rows)
		assert.InDeltaSlice(t, padded.forward(network, true).values(), training, 1e-6, "training")
	})
}

func TestGradientsMatchFiniteDifferences(t *testing.T) {
	eachCase(t, 8, 0.2, func(s *cgo.Scope, b *Builder, network Sequential, input func() Signal, padded dense) {
		random, labels := b.Rand, slices.Repeat([]int{0, 1, 2}, len(padded))[:len(padded)]
		loss := func() cgo.Tensor {
			return s.CrossEntropy(network.Forward(Pass{Scope: s, Rand: stream(9)}, input()).Rows, s.Indices(labels), 0)
		}
		weights := b.Weights.Trainable()
		_, grads := s.Differentiate(loss, weights)
		var steep int
		for w, weight := range weights {
			values, analytic := cgo.Read[float64](weight), cgo.Read[float64](grads[w])
			for _, i := range random.Perm(len(values))[:min(len(values), 8)] {
				lossAt := func(shift float64) (value float64) {
					s.Temporary(func() {
						shifted := slices.Clone(values)
						shifted[i] += shift
						s.CopyInPlace(weight, cgo.From(s, shifted, weight.Shape()...))
						value = loss().Item()
					})
					return value
				}
				const h = 1e-6
				assert.InDelta(t, (lossAt(h)-lossAt(-h))/(2*h), analytic[i], 1e-6*max(1, math.Abs(analytic[i])), "tensor %d, element %d", w, i)
				lossAt(0)
				if analytic[i]*analytic[i] > 1e-6 {
					steep++
				}
			}
		}
		assert.Greater(t, steep, 40, "too few gradients are large enough for the check to mean anything")
	})
}

func TestRunningStatisticsFollowThePaddedBatch(t *testing.T) {
	inFloat64(t, func(s *cgo.Scope, b *Builder) {
		traces, norm := someTraces(stream(3)), b.BatchNorm("norm", 1)
		mean, variance := stat.MeanVariance(denseDirections(traces, inputLength).values(), nil)
		norm.Forward(Pass{Scope: s, Rand: b.Rand}, Directions(s, traces, inputLength))
		assert.InDelta(t, 0.1*mean, norm.running.Mean.Item(), 1e-12)
		assert.InDelta(t, 0.9+0.1*variance, norm.running.Variance.Item(), 1e-12)

		norm.Forward(Pass{Scope: s, Rand: b.Rand, Warmup: 1}, Directions(s, traces, inputLength))
		assert.InDelta(t, variance, norm.running.Variance.Item(), 1e-12)
	})
}

func TestEqualWindowsShareOneRow(t *testing.T) {
	inFloat64(t, func(s *cgo.Scope, b *Builder) {
		download := dataset.Trace{Directions: slices.Repeat([]dataset.Direction{dataset.Incoming}, 3000)}
		x := b.Conv("conv", 1, 2, Window{Kernel: 8}, true).Forward(Pass{Scope: s}, Directions(s, dataset.Set{download, download}, 5000))
		assert.Equal(t, []int{16, 2}, x.Rows.Shape()) // nine windows, from all incoming to all padding, rounded up
	})
}

func TestKeyTableGrows(t *testing.T) {
	table := newKeyTable()
	for key := range uint64(20000) {
		assert.Zero(t, table.find(key*key).key)
		table.add(key * key)
	}
	for key := range uint64(20000) {
		assert.EqualValues(t, key, table.find(key*key).row)
	}
}

func TestDropoutDropsItsShareAndKeepsTheMean(t *testing.T) {
	inFloat64(t, func(s *cgo.Scope, b *Builder) {
		ones := func(count int) Signal { return Signal{Rows: s.Shift(s.Zeros(s.Exact, count, 100), 1)} }
		layer := NewDropout(0.75)
		draw := func(seed uint64) []float64 {
			return cgo.Read[float64](layer.Forward(Pass{Scope: s, Rand: stream(seed)}, ones(1000)).Rows)
		}
		first := draw(1)
		assert.Equal(t, []float64{0, 4}, slices.Compact(slices.Sorted(slices.Values(first))))
		assert.InDelta(t, 1, stat.Mean(first, nil), 0.02)
		assert.InDelta(t, 0, stat.Correlation(first, draw(2), nil), 0.02)

		layer.Forward(Pass{Scope: s, Rand: b.Rand}, ones(9000))
		assert.Equal(t, first, draw(1), "a larger batch in between changed the mask")
		assert.InDelta(t, 1, s.Mean(layer.Forward(Pass{Scope: s}, ones(3)).Rows).Item(), 0)
	})
}

func TestDropoutOfInputCellsKeepsWindowsShared(t *testing.T) {
	inFloat64(t, func(s *cgo.Scope, b *Builder) {
		download := dataset.Set{{Directions: slices.Repeat([]dataset.Direction{dataset.Incoming}, 20_000)}}
		x := NewDropout(0.25).Forward(Pass{Scope: s, Rand: b.Rand}, Directions(s, download, 20_000))
		values := cgo.Read[float64](x.dense(s))
		assert.InDelta(t, -1, stat.Mean(values, nil), 0.02)
		assert.InDelta(t, 0, stat.Correlation(values[1:], values[:len(values)-1], nil), 0.03)
		assert.InDeltaSlice(t, []float64{-4. / 3, 0}, slices.Compact(slices.Sorted(slices.Values(values))), 1e-12)
		assert.Equal(t, []int{32, 2}, b.Conv("conv", 1, 2, Window{Kernel: 5}, true).Forward(Pass{Scope: s}, x).Rows.Shape())
	})
}
