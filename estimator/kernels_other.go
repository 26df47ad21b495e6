//go:build !amd64

package estimator

func mask(products, offsets, floors []float32, offset, floor float32) uint64 {
	return plainMask(products, offsets, floors, offset, floor)
}

func addSquares(sums *[lanes]float64, x, y []float32, f, g float64) {
	plainAddSquares(sums, x, y, f, g)
}

const hasIntegerKernel = false

func multiplyPanels([]float32, integers, integers) {}
