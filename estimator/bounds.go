package estimator

import (
	"math"

	"gonum.org/v1/gonum/floats"
)

// boundsTolerance, in bits, is what sampling noise may put between the two estimates before they count as contradicting.
const boundsTolerance = 0.1

// Bounds is the range of leaks that a Bayes error allows.
type Bounds struct {
	// FanoBits is the least leak, and KovalevskijBits the most.
	FanoBits        float64 `json:"fano_bits"`
	KovalevskijBits float64 `json:"kovalevskij_bits"`
	// EntropyBits is all that there is to leak: log2 of the number of sites, if they are equally common.
	EntropyBits float64 `json:"entropy_bits"`
	// Consistent is false when the estimated leak is more than 0.1 bits outside the range. Then at least one estimate is off.
	Consistent bool `json:"consistent"`
}

// CheckBounds compares f.MIBits with what f.BER allows, for two or more sites that are as common as their Traces say.
func CheckBounds(f Figures, sites []Site) Bounds {
	shares := make([]float64, len(sites))
	for c, site := range sites {
		shares[c] = float64(site.Traces)
	}
	floats.Scale(1/floats.Sum(shares), shares)
	b := Bounds{EntropyBits: entropyBits(shares)}

	// Both bound the uncertainty that is left once the trace is seen.
	most := entropyBits([]float64{f.BER, 1 - f.BER}) + f.BER*math.Log2(float64(len(sites)-1))
	var least float64
	for j := 1.0; j < float64(len(sites)); j++ {
		least = max(least, math.Log2(j)+j*(j+1)*math.Log2((j+1)/j)*(f.BER-(j-1)/j))
	}
	b.FanoBits, b.KovalevskijBits = max(0, b.EntropyBits-most), max(0, b.EntropyBits-least)

	leak := min(f.MIBits, b.EntropyBits)
	b.Consistent = b.FanoBits-boundsTolerance <= leak && leak <= b.KovalevskijBits+boundsTolerance
	return b
}
