//go:build !amd64

package estimator

func mask(products, offsets, floors []float32, offset, floor float32) uint64 {
	return plainMask(products, offsets, floors, offset, floor)
}

const hasIntegerKernel = false

func multiplyPanels([]float32, integers, integers) {}
