package cgo

// Linear returns x·weightᵀ + bias. The bias may be absent.
func (s *Scope) Linear(x, weight, bias Tensor) Tensor { return s.call("linear", x, weight, bias) }

// Convolve slides weight [out, kernel, in] along x [positions, in] or [sequences, positions, in], with pad zeros at each
// end, and returns all the outputs as [rows, out].
func (s *Scope) Convolve(x, weight, bias Tensor, stride, pad, dilation int) Tensor {
	return s.fromImage(s.call("conv2d", s.asImage(x), s.asKernel(weight), bias, []int{1, stride}, []int{0, pad}, []int{1, dilation}))
}

// ConvolveBackward returns the gradient of an unpadded Convolve for x alone.
func (s *Scope) ConvolveBackward(grad, x, weight Tensor, stride, dilation int) Tensor {
	none := []int{0, 0}
	return s.fromImage(s.call("convolution_backward", s.asImage(grad), s.asImage(x), s.asKernel(weight), nil,
		[]int{1, stride}, none, []int{1, dilation}, false, none, 1, []int{1, 0, 0}))
}

func (s *Scope) asKernel(weight Tensor) Tensor {
	size := weight.Shape()
	return s.Permute(s.Reshape(weight, size[0], 1, size[1], size[2]), 0, 3, 1, 2)
}

// MaxPool takes maxima along x, with no padding. The shapes are those of Convolve.
func (s *Scope) MaxPool(x Tensor, kernel, stride int) Tensor {
	if !s.Recording() { // libtorch's pooling also finds where each maximum was, which takes longer than the maximum
		maxima := s.Max(s.Windows(x, kernel, stride, 1), -2)
		shape := maxima.Shape()
		return s.Reshape(maxima, -1, shape[len(shape)-1])
	}
	return s.fromImage(s.call("max_pool2d", s.asImage(x), []int{1, kernel}, []int{1, stride}))
}

// asImage views each sequence as a channels-last image one pixel high, the layout of the fastest kernels.
func (s *Scope) asImage(x Tensor) Tensor {
	size := x.Shape()
	return s.Permute(s.Reshape(x, -1, 1, size[len(size)-2], size[len(size)-1]), 0, 3, 1, 2)
}

func (s *Scope) fromImage(image Tensor) Tensor {
	return s.Contiguous(s.Reshape(s.Permute(image, 0, 2, 3, 1), -1, image.Shape()[1]))
}

// Normalization is the per-channel map (x − Mean)/√(Variance + Epsilon)·Scale + Offset.
type Normalization struct {
	Mean, Variance, Scale, Offset Tensor
	Epsilon                       float64
}

// Normalize applies n to x [rows, channels].
func (s *Scope) Normalize(x Tensor, n Normalization) Tensor {
	return s.call("native_batch_norm", x, n.Scale, n.Offset, n.Mean, n.Variance, false, 0.0, n.Epsilon)
}

// NormalizeByBatch normalises x [rows, channels] by its own statistics, and moves n's the given share of the way to them.
func (s *Scope) NormalizeByBatch(x Tensor, n Normalization, momentum float64) Tensor {
	return s.call("native_batch_norm", x, n.Scale, n.Offset, n.Mean, n.Variance, true, momentum, n.Epsilon)
}

// NormalizeBackward returns the gradients of Normalize for x, Scale and Offset, with the statistics held constant.
func (s *Scope) NormalizeBackward(grad, x Tensor, n Normalization) (dx, dScale, dOffset Tensor) {
	unsaved := s.Zeros(s.Exact, 0) // CUDA wants the batch's statistics to be empty tensors, not absent ones
	grads := s.callMany(3, "native_batch_norm_backward", grad, x, n.Scale, n.Mean, n.Variance, unsaved, unsaved, false, n.Epsilon,
		[]int{1, 1, 1})
	return grads[0], grads[1], grads[2]
}

// ReLU returns max(t, 0).
func (s *Scope) ReLU(t Tensor) Tensor { return s.call("relu", t) }

// ReLUInPlace sets t to max(t, 0).
func (s *Scope) ReLUInPlace(t Tensor) { s.do("relu_", t) }

// ELUInPlace sets t's negative elements to eᵗ − 1.
func (s *Scope) ELUInPlace(t Tensor) { s.do("elu_", t) }

// LogSoftmax normalises each row of logits.
func (s *Scope) LogSoftmax(logits Tensor) Tensor { return s.call("log_softmax.int", logits, 1) }

// CrossEntropy returns the mean of −log softmax(logits)[label] over the rows. Labels are int64.
// The share smoothing of each target is spread over all classes.
func (s *Scope) CrossEntropy(logits, labels Tensor, smoothing float64) Tensor {
	return s.call("cross_entropy_loss", logits, labels, nil, byDefault{}, byDefault{}, smoothing)
}

// MeanSquaredError returns the mean of (a − b)².
func (s *Scope) MeanSquaredError(a, b Tensor) Tensor { return s.call("mse_loss", a, b) }
