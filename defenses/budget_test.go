package defenses_test

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/defenses"
)

func TestBudgetAgreesWithIntegerArithmetic(t *testing.T) {
	for permille := 1; permille <= 2000; permille++ {
		for _, cells := range []int{0, 1, 3, 10, 100, 999, 5000, 10_000_000} {
			require.Equal(t, permille*cells/1000, defenses.Budget(float64(permille)/1000, cells), "%d ‰ of %d", permille, cells)
		}
	}
	assert.Equal(t, 2, defenses.Budget(0.299999999, 10))
}

func TestOverheadRange(t *testing.T) {
	for _, overhead := range []float64{1e-9, 0.3, 10} {
		require.NoError(t, defenses.CheckOverhead(overhead))
	}
	for _, overhead := range []float64{0, -0.3, 10.01, 30, math.NaN(), math.Inf(1), math.Inf(-1)} {
		require.ErrorContains(t, defenses.CheckOverhead(overhead), "shares are fractions")
		assert.Zero(t, defenses.Budget(overhead, 100))
	}
}
