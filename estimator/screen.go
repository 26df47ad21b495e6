package estimator

import "math/bits"

// gates screen products: point j may be within point i's reach only if product − offsets[j] ≥ floors[i].
type gates struct{ offsets, floors []float32 }

// maskWidth is the number of columns that one mask describes.
const maskWidth = 64

// screen appends the columns of a row of products that pass the row's gate or their own. It sees every pair.
func (g gates) screen(passed []int, products []float32, offset, floor float32) []int {
	for j := 0; j < len(products); j += maskWidth {
		n := min(maskWidth, len(products)-j)
		for m := mask(products[j:][:n], g.offsets[j:][:n], g.floors[j:][:n], offset, floor); m != 0; m &= m - 1 {
			passed = append(passed, j+bits.TrailingZeros64(m))
		}
	}
	return passed
}

// plainMask has a bit for each column that passes.
func plainMask(products, offsets, floors []float32, offset, floor float32) (m uint64) {
	for j, product := range products {
		m |= uint64(one(product-offsets[j] >= floor)|one(product-offset >= floors[j])) << (j % maskWidth)
	}
	return m
}
