package defenses

import (
	"math/rand/v2"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestHistogramTakesTheNearestShorterTokenAndRefills(t *testing.T) {
	// One token each for 5 to 10 s, 1.25 to 2.5 s and 0.31 to 0.63 s.
	full := tokens{bins: [delayBins]int32{0: 1, 2: 1, 4: 1}, total: 3}
	h := histogram{full, &full}
	h.remove(3)
	assert.Equal(t, [delayBins]int32{0: 1, 4: 1}, h.bins)
	h.remove(0)
	assert.Equal(t, [delayBins]int32{0: 1}, h.bins, "with none shorter, the nearest longer")

	rng := rand.New(rand.NewPCG(1, 2))
	assert.InDelta(t, 7.5, h.draw(rng), 2.5)
	h.remove(99)
	assert.Zero(t, h.total)
	h.draw(rng)
	assert.Equal(t, full, h.tokens)
}
