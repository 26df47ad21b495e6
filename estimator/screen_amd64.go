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
