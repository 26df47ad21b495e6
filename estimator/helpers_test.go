package estimator

import (
	"math/rand/v2"
	"strconv"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/seed"
)

// drawn returns two independent sets with each rows of every site.
func drawn(sites, each int, row func(site int, rng *rand.Rand) []float32) (a, b Features) {
	rng := seed.New(1, "drawn", 0)
	for _, f := range []*Features{&a, &b} {
		for i := range sites * each {
			f.Rows, f.Labels = append(f.Rows, row(i%sites, rng)), append(f.Labels, strconv.Itoa(i%sites))
		}
	}
	return a, b
}

// gaussian puts site c at c·gap on the first axis, with unit noise.
func gaussian(width int, gap float64) func(int, *rand.Rand) []float32 {
	return func(site int, rng *rand.Rand) []float32 {
		row := make([]float32, width)
		for j := range row {
			row[j] = float32(rng.NormFloat64())
		}
		row[0] += float32(gap * float64(site))
		return row
	}
}

func estimate(t *testing.T, a, b Features, options Options) Result {
	t.Helper()
	result, err := Estimate(t.Context(), a, b, options)
	require.NoError(t, err)
	return result
}
