package defenses

import (
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// A histogram's bin i holds delays up to longestDelay/2^i, and down to half of that; the last goes down to 0.
const (
	delayBins       = 30
	longestDelay    = 10 // seconds
	histogramTokens = 10_000
)

// tokens is a histogram's contents.
type tokens struct {
	bins            [delayBins]int32
	infinite, total int32
}

// normalTokens returns what histogramTokens normal delays are expected to leave in each bin, with one infinite token
// for every `per` others.
func normalTokens(mean, deviation, per float64) *tokens {
	var t tokens
	normal := distuv.Normal{Mu: mean, Sigma: deviation}
	for bin := range t.bins {
		low, high := binEdges(bin)
		t.bins[bin] = int32(math.Round(histogramTokens * (normal.CDF(high) - normal.CDF(low))))
		t.total += t.bins[bin]
	}
	t.infinite = int32(math.Ceil(float64(t.total) / per))
	t.total += t.infinite
	return &t
}

func binEdges(bin int) (low, high float64) {
	high = longestDelay / float64(int(1)<<bin)
	if bin == delayBins-1 {
		return 0, high
	}
	return high / 2, high
}

// histogram is a distribution of delays that loses a token for each delay that occurs, and refills when it is empty.
// Real traffic and padding together therefore follow it.
type histogram struct {
	tokens
	full *tokens
}

// draw returns a delay, or never.
func (h *histogram) draw(rng *rand.Rand) float64 {
	if h.total == 0 {
		h.tokens = *h.full
	}
	token := rng.Int32N(h.total)
	if token -= h.infinite; token < 0 {
		h.infinite--
		h.total--
		return never
	}
	bin := 0
	for ; token >= h.bins[bin]; bin++ {
		token -= h.bins[bin]
	}
	low, high := binEdges(bin)
	return high - rng.Float64()*(high-low)
}

// remove takes a token for a delay that has passed, since the last draw gave a finite one. If its bin is empty, the
// token is the nearest shorter one, or else the nearest longer.
func (h *histogram) remove(delay float64) {
	bin := delayBins - 1
	if delay > 0 {
		_, exponent := math.Frexp(delay / longestDelay)
		bin = min(max(-exponent, 0), bin)
	}
	for bin < delayBins-1 && h.bins[bin] == 0 {
		bin++
	}
	for h.bins[bin] == 0 {
		bin--
	}
	h.bins[bin]--
	h.total--
}
