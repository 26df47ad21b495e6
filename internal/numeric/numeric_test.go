package numeric

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestFinite(t *testing.T) {
	assert.True(t, Finite[float32](0, -math.MaxFloat32, math.SmallestNonzeroFloat32))
	for _, bad := range []float64{math.NaN(), math.Inf(1), math.Inf(-1)} {
		assert.False(t, Finite(1, bad), bad)
	}
}

func TestRatio(t *testing.T) {
	assert.Equal(t, 0.75, Ratio(3, 4))
	assert.Zero(t, Ratio(3.0, 0))
}
