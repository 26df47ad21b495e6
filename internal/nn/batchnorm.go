package nn

import "github.com/frugal-wf/frugal/internal/cgo"

// PyTorch's defaults.
const (
	batchNormEpsilon  = 1e-5
	batchNormMomentum = 0.1
)

// BatchNorm normalises each channel: by the batch's statistics in training, and by their running means in inference.
type BatchNorm struct{ running cgo.Normalization }

// BatchNorm adds a batch normalisation.
func (b *Builder) BatchNorm(name string, channels int) BatchNorm {
	return BatchNorm{cgo.Normalization{
		Scale:    b.Trainable(name+".weight", Constant(1), channels),
		Offset:   b.Trainable(name+".bias", Constant(0), channels),
		Mean:     b.Statistic(name+".running_mean", Constant(0), channels),
		Variance: b.Statistic(name+".running_var", Constant(1), channels),
		Epsilon:  batchNormEpsilon,
	}}
}

// Forward implements Layer.
func (bn BatchNorm) Forward(p Pass, x Signal) Signal {
	// After a TwinConv, a row holds the channels once for each lane.
	shape, channels := x.Rows.Shape(), bn.running.Mean.Shape()[0]
	if x.layout == nil && shape[1] == channels {
		return x.with(bn.even(p, x.Rows))
	}
	rows := p.Reshape(x.Rows, -1, channels)
	if x.layout == nil || !p.training() {
		return x.with(p.Reshape(bn.even(p, rows), shape...))
	}
	shares, positions := x.shares(p.Scope, shape[1]/channels)
	return x.with(bn.weighted(p, rows, shares, positions, shape))
}

// momentum makes the running statistics a plain mean at first, or their arbitrary initial values would spoil a short run.
func (p Pass) momentum() float64 {
	if p.Warmup > 0 {
		return max(batchNormMomentum, 1/float64(p.Warmup))
	}
	return batchNormMomentum
}

// even normalises rows that all weigh the same.
func (bn BatchNorm) even(p Pass, rows cgo.Tensor) cgo.Tensor {
	if !p.training() {
		return p.Normalize(rows, bn.running)
	}
	return p.NormalizeByBatch(rows, bn.running, p.momentum())
}

// weighted normalises rows by their own weighted statistics, and gives the result the shape asked for.
func (bn BatchNorm) weighted(p Pass, rows, shares cgo.Tensor, positions float64, shape []int) cgo.Tensor {
	batch, momentum := bn.running, p.momentum()
	forward := func() cgo.Tensor {
		batch.Mean, batch.Variance = moments(p.Scope, rows, shares)
		p.BlendInPlace(bn.running.Mean, batch.Mean, momentum)
		unbiased := p.Scale(batch.Variance, positions/max(positions-1, 1))
		p.BlendInPlace(bn.running.Variance, unbiased, momentum)
		return p.Reshape(p.Normalize(rows, batch), shape...)
	}
	backward := func(grad cgo.Tensor) []cgo.Tensor {
		dx, dScale, dOffset := p.NormalizeBackward(p.Reshape(p.Contiguous(grad), rows.Shape()...), rows, batch)
		// Through the statistics, a row with share w gains −w·γ/σ·(dβ + dγ·(x − μ)/σ), which is w·(slope·x + level).
		inverseStd := p.InverseSqrt(p.Shift(batch.Variance, batch.Epsilon))
		gain := p.Scale(p.Mul(batch.Scale, inverseStd), -1)
		slope := p.Mul(gain, p.Mul(dScale, inverseStd))
		level := p.Sub(p.Mul(gain, dOffset), p.Mul(slope, batch.Mean))
		dtype := dx.DType()
		pull := p.MulAdd(rows, p.Cast(slope, dtype), p.Cast(level, dtype))
		p.AddProductInPlace(dx, pull, p.Reshape(p.Cast(shares, dtype), -1, 1))
		return []cgo.Tensor{dx, dScale, dOffset}
	}
	return p.Custom([]cgo.Tensor{rows, batch.Scale, batch.Offset}, forward, backward)
}

// shares returns the share of the batch's positions that each lane of each row has, and the number of those.
func (x Signal) shares(s *cgo.Scope, lanes int) (shares cgo.Tensor, positions float64) {
	uses, positions := x.layout.uses(x.Rows.Shape()[0]), float64(x.layout.traces()*x.layout.length*lanes)
	shares = s.Scale(s.Cast(cgo.From(s, uses), s.Exact), 1/positions)
	return s.Reshape(s.Permute(s.Repeat(shares, lanes), 1, 0), -1), positions
}

// moments returns the weighted mean and variance of each column.
func moments(s *cgo.Scope, rows, shares cgo.Tensor) (mean, variance cgo.Tensor) {
	channels := rows.Shape()[1]
	mean, variance = s.Zeros(s.Exact, channels), s.Zeros(s.Exact, channels)
	s.Temporary(func() {
		wide := s.CopyAs(rows, s.Exact)
		s.CopyInPlace(mean, s.MatMul(shares, wide))
		s.SubInPlace(wide, mean)
		s.MulInPlace(wide, wide)
		s.CopyInPlace(variance, s.MatMul(shares, wide))
	})
	return mean, variance
}
