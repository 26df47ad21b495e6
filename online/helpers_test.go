package online

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

const out, in = dataset.Outgoing, dataset.Incoming

var synthetic = dataset.Synthetic(dataset.SyntheticConfig{Sites: 6, Visits: 10})

func testRand() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }

func testFrugal(t testing.TB) *Frugal {
	f, err := BuildFrugal(t.Context(), defenses.Random{Overhead: 0.3}, synthetic, defenses.Draw{})
	require.NoError(t, err)
	return f
}

func testPalette(t testing.TB) *Palette {
	p, err := TrainPalette(t.Context(), synthetic, PaletteTraining{SetSize: 3})
	require.NoError(t, err)
	return p
}

// randomGenerator has random weights, in layers of the given widths.
func randomGenerator(noise, classes int, scale BurstScale, hidden ...int) Generator {
	rng := testRand()
	draw := func(count, inputs int) []float32 {
		values := make([]float32, count)
		for i := range values {
			values[i] = float32(rng.NormFloat64() / math.Sqrt(float64(inputs)))
		}
		return values
	}
	g, inputs := Generator{Noise: noise, Scale: scale}, noise+classes
	for _, outputs := range append(hidden, scale.Values()) {
		g.Layers, inputs = append(g.Layers, Layer{draw(inputs*outputs, inputs), draw(outputs, inputs)}), outputs
	}
	return g
}

// testSurakav has the size of a default generator for Wang14.
func testSurakav(t testing.TB) *Surakav {
	g := randomGenerator(32, 100, BurstScale{180, Exchange{10, 400}}, 64, 128, 256)
	s, err := NewSurakav(g, []float64{0.02, 0.08, 0.1, 0.3, 1}, SurakavConfig{})
	require.NoError(t, err)
	return s
}

type model interface {
	defenses.Live
	Save(path string, replace bool) error
}

func allModels(t testing.TB) []model {
	return []model{testFrugal(t), testPalette(t), testSurakav(t), preset(t, "standard")}
}

// burstAt returns a trace whose cells all go one way at one time.
func burstAt(time float64, direction dataset.Direction, cells int) dataset.Trace {
	return dataset.Trace{Directions: slices.Repeat([]dataset.Direction{direction}, cells), Times: slices.Repeat([]float64{time}, cells)}
}

func joined(site string, parts ...dataset.Trace) dataset.Trace {
	t := dataset.Trace{Name: site, Site: site}
	for _, part := range parts {
		t.Directions, t.Times = append(t.Directions, part.Directions...), append(t.Times, part.Times...)
	}
	return t
}

func apply(t *testing.T, d defenses.Defense, traces ...dataset.Trace) (dataset.Set, defenses.Costs) {
	t.Helper()
	defended, costs, err := defenses.Apply(t.Context(), d, traces, defenses.Draw{Seed: 1})
	require.NoError(t, err)
	return defended, costs
}

func withoutTimes(traces dataset.Set) dataset.Set {
	traces = slices.Clone(traces)
	for i := range traces {
		traces[i].Times = nil
	}
	return traces
}
