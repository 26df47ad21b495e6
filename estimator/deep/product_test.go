package deep

import (
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/estimator"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/libtorch/torchtest"
	"github.com/frugal-wf/frugal/internal/seed"
)

func TestMain(m *testing.M) { torchtest.Main(m) }

// noise is the hardest input for a screen, since all its distances are alike.
func noise(name string, rows, width, sites int) (f estimator.Features) {
	rng := seed.New(1, name, 0)
	for i := range rows {
		row := make([]float32, width)
		for j := range row {
			row[j] = float32(rng.NormFloat64())
		}
		f.Rows, f.Labels = append(f.Rows, row), append(f.Labels, strconv.Itoa(i%sites))
	}
	return f
}

func TestEveryProductGivesTheSameEstimate(t *testing.T) {
	engine, err := cgo.NewEngine(cgo.Options{Device: "cpu", Threads: 1})
	require.NoError(t, err)
	for _, size := range [][2]int{{1100, 64}, {200, 512}, {300, 3}} {
		a, b := noise("a", size[0], size[1], 10), noise("b", size[0], size[1], 10)
		for _, distance := range []estimator.Distance{estimator.SquaredL2, estimator.Cosine} {
			want, err := estimator.Estimate(t.Context(), a, b, estimator.Options{Distance: distance})
			require.NoError(t, err)
			for _, engine.Fast = range []cgo.DType{cgo.Float32, cgo.BFloat16, cgo.Float64} {
				got, err := estimator.Estimate(t.Context(), a, b, estimator.Options{Distance: distance, Product: product{engine}})
				require.NoError(t, err)
				assert.Equal(t, want, got, "%v, %s, dtype %d", size, distance, engine.Fast)
			}
		}
	}
}

func BenchmarkEstimate20000(b *testing.B) {
	x, y := noise("a", 20_000, 512, 100), noise("b", 20_000, 512, 100)
	for _, precision := range []string{"float32", "auto"} {
		b.Run(precision, func(b *testing.B) {
			engine, err := cgo.NewEngine(attacks.Compute{Precision: precision})
			require.NoError(b, err)
			for b.Loop() {
				_, err := estimator.Estimate(b.Context(), x, y, estimator.Options{Product: product{engine.WithThreads(1)}})
				require.NoError(b, err)
			}
		})
	}
}
