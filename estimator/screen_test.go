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
