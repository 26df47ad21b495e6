package estimator

import "golang.org/x/sys/cpu"

func mask(products, offsets, floors []float32, offset, floor float32) uint64 {
	if len(products) < maskWidth || !cpu.X86.HasAVX {
		return plainMask(products, offsets, floors, offset, floor)
	}
	return maskAVX((*[maskWidth]float32)(products), (*[maskWidth]float32)(offsets), (*[maskWidth]float32)(floors), offset, floor)
}

//go:noescape
func maskAVX(products, offsets, floors *[maskWidth]float32, offset, floor float32) uint64

func addSquares(sums *[lanes]float64, x, y []float32, f, g float64) {
	if len(x) == 0 || !cpu.X86.HasAVX {
		plainAddSquares(sums, x, y, f, g)
		return
	}
	addSquaresAVX(sums, &x[0], &y[:len(x)][0], len(x), f, g)
}

//go:noescape
func addSquaresAVX(sums *[lanes]float64, x, y *float32, count int, xFactor, yFactor float64)

// hasIntegerKernel says that multiplyPanels may be called.
var hasIntegerKernel = cpu.X86.HasAVX2

// multiplyPanels sets out to the products of kernelRows rows with whole panels of columns.
func multiplyPanels(out []float32, rows, columns integers) {
	stride := len(columns.scales)
	for j := 0; j < stride; j += panelColumns {
		panel := columns.panels(j, j+panelColumns)
		_ = out[(kernelRows-1)*stride+j+panelColumns-1]
		panelAVX2(&out[j], stride, &rows.words[0], &panel.words[0], rows.depth, (*[kernelRows]float32)(rows.scales), (*[panelColumns]float32)(panel.scales))
	}
}

//go:noescape
func panelAVX2(out *float32, stride int, rows, columns *uint32, depth int, rowScales *[kernelRows]float32, columnScales *[panelColumns]float32)
