package cgo

// Zeros returns a tensor of zeros on the scope's device.
func (s *Scope) Zeros(dtype DType, shape ...int) Tensor {
	return s.call("zeros", shape, dtype, nil, s.device)
}

// Cast returns t with another element type; t's own memory if it has that type already.
func (s *Scope) Cast(t Tensor, dtype DType) Tensor {
	if !t.Present() {
		return t
	}
	return s.call("to.dtype", t, dtype)
}

// CopyAs is Cast, but never shares t's memory.
func (s *Scope) CopyAs(t Tensor, dtype DType) Tensor { return s.call("_to_copy", t, dtype) }

// Contiguous returns t laid out in row-major order.
func (s *Scope) Contiguous(t Tensor) Tensor { return s.call("contiguous", t) }

// Reshape returns t's elements in another shape, in which one size may be −1.
func (s *Scope) Reshape(t Tensor, shape ...int) Tensor { return s.call("reshape", t, shape) }

// Permute reorders t's dimensions.
func (s *Scope) Permute(t Tensor, order ...int) Tensor { return s.call("permute", t, order) }

// Narrow returns length slices of dimension dim, from start.
func (s *Scope) Narrow(t Tensor, dim, start, length int) Tensor {
	return s.call("narrow", t, dim, start, length)
}

// Concat joins tensors along one dimension.
func (s *Scope) Concat(dim int, tensors ...Tensor) Tensor { return s.call("cat", tensors, dim) }

// Windows views x […, rows, channels] as […, count, kernel, channels], where element [i][j] is row i·stride + j·dilation.
func (s *Scope) Windows(x Tensor, kernel, stride, dilation int) Tensor {
	spans := s.call("unfold", x, -2, (kernel-1)*dilation+1, stride)
	if dilation > 1 {
		spans = s.call("slice.Tensor", spans, -1, nil, nil, dilation)
	}
	return s.call("transpose.int", spans, -2, -1)
}

// PadRows adds rows of zeros before and after those of x […, rows, channels].
func (s *Scope) PadRows(x Tensor, before, after int) Tensor {
	if before == 0 && after == 0 {
		return x
	}
	return s.call("constant_pad_nd", x, []int{0, 0, before, after})
}

// Repeat views t as count copies of itself, along a new first dimension.
func (s *Scope) Repeat(t Tensor, count int) Tensor {
	return s.call("expand", t, append([]int{count}, t.Shape()...))
}

// SelectRows returns the rows of t that index lists.
func (s *Scope) SelectRows(t, index Tensor) Tensor { return s.call("index_select", t, 0, index) }

// SumRows returns one row per group: the sum of t's rows index[bounds[g]:bounds[g+1]], accumulated in float32 or better.
func (s *Scope) SumRows(t, index, bounds Tensor) Tensor {
	const sum, boundsIncludeEnd = 0, true
	return s.call("_embedding_bag_forward_only", t, index, bounds, false, sum, false, nil, boundsIncludeEnd)
}

// PickColumns returns t[i][index[i][j]] for every i and j.
func (s *Scope) PickColumns(t, index Tensor) Tensor { return s.call("gather", t, 1, index) }

// Add returns a + b.
func (s *Scope) Add(a, b Tensor) Tensor { return s.call("add.Tensor", a, b) }

// Sub returns a − b.
func (s *Scope) Sub(a, b Tensor) Tensor { return s.call("sub.Tensor", a, b) }

// Mul returns a·b, element by element.
func (s *Scope) Mul(a, b Tensor) Tensor { return s.call("mul.Tensor", a, b) }

// MulAdd returns a·b + c, element by element.
func (s *Scope) MulAdd(a, b, c Tensor) Tensor { return s.call("addcmul", c, a, b) }

// Scale returns factor·t.
func (s *Scope) Scale(t Tensor, factor float64) Tensor { return s.call("mul.Scalar", t, factor) }

// Shift returns t + offset.
func (s *Scope) Shift(t Tensor, offset float64) Tensor { return s.call("add.Scalar", t, offset) }

// Min returns the smaller of a and b, element by element.
func (s *Scope) Min(a, b Tensor) Tensor { return s.call("minimum", a, b) }

// UnitRows scales each row of t to length one.
func (s *Scope) UnitRows(t Tensor) Tensor {
	return s.Mul(t, s.Reshape(s.InverseSqrt(s.Shift(s.Sum(s.Mul(t, t), 1), 1e-12)), -1, 1))
}

// Exp returns e to the power of t.
func (s *Scope) Exp(t Tensor) Tensor { return s.call("exp", t) }

// InverseSqrt returns 1/√t.
func (s *Scope) InverseSqrt(t Tensor) Tensor { return s.call("rsqrt", t) }

// Fill returns t with value wherever mask is true.
func (s *Scope) Fill(t, mask Tensor, value float64) Tensor {
	return s.call("masked_fill.Scalar", t, mask, value)
}

// Sum adds t up along one dimension, which it drops.
func (s *Scope) Sum(t Tensor, dim int) Tensor { return s.call("sum.dim_IntList", t, []int{dim}) }

// Max takes t's maximum along one dimension, which it drops.
func (s *Scope) Max(t Tensor, dim int) Tensor { return s.call("amax", t, []int{dim}) }

// Top returns the count highest values of each row of t, and their columns.
func (s *Scope) Top(t Tensor, count int) (values, columns Tensor) {
	results := s.callMany(2, "topk", t, count)
	return results[0], results[1]
}

// Mean returns the mean of all of t's elements.
func (s *Scope) Mean(t Tensor) Tensor { return s.call("mean", t) }

// MatMul returns the matrix product of a and b, either of which may be a vector.
func (s *Scope) MatMul(a, b Tensor) Tensor { return s.call("matmul", a, b) }

// MatMuls multiplies each matrix of a by the one at the same index of b. Unlike MatMul, it reads strided views in place.
func (s *Scope) MatMuls(a, b Tensor) Tensor { return s.call("bmm", a, b) }

// CopyInPlace sets t to source.
func (s *Scope) CopyInPlace(t, source Tensor) { s.do("copy_", t, source) }

// ZeroRowsInPlace clears the rows of t that index, of int64, lists.
func (s *Scope) ZeroRowsInPlace(t, index Tensor) { s.do("index_fill_.int_Scalar", t, 0, index, 0) }

// AddInPlace adds other to t.
func (s *Scope) AddInPlace(t, other Tensor) { s.do("add_.Tensor", t, other) }

// SubInPlace subtracts other from t.
func (s *Scope) SubInPlace(t, other Tensor) { s.do("sub_.Tensor", t, other) }

// MulInPlace multiplies t by other, element by element.
func (s *Scope) MulInPlace(t, other Tensor) { s.do("mul_.Tensor", t, other) }

// ScaleInPlace multiplies t by factor.
func (s *Scope) ScaleInPlace(t Tensor, factor float64) { s.do("mul_.Scalar", t, factor) }

// BlendInPlace moves t the given share of the way to goal.
func (s *Scope) BlendInPlace(t, goal Tensor, share float64) { s.do("lerp_.Scalar", t, goal, share) }

// AddProductInPlace adds a·b to t.
func (s *Scope) AddProductInPlace(t, a, b Tensor) { s.do("addcmul_", t, a, b) }
