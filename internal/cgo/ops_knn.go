package cgo

// ProductType is the type in which [Scope.Linear] has a known rounding error. A GPU may multiply float32 as TF32,
// and may sum bfloat16 in bfloat16, so there it is float64.
func (e Engine) ProductType() DType {
	if e.OnGPU() {
		return Float64
	}
	return e.Fast
}
