package nn

import (
	"slices"

	"github.com/frugal-wf/frugal/internal/cgo"
)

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
	if !p.training() {
		return x.with(p.Normalize(x.Rows, bn.running))
	}
	shares, positions := x.shares(p.Scope)
	batch, momentum := bn.running, batchNormMomentum
	if p.Warmup > 0 { // a plain mean at first, or the arbitrary initial values would spoil a short run
		momentum = max(momentum, 1/float64(p.Warmup))
	}
	forward := func() cgo.Tensor {
		batch.Mean, batch.Variance = moments(p.Scope, x.Rows, shares)
		p.BlendInPlace(bn.running.Mean, batch.Mean, momentum)
		unbiased := p.Scale(batch.Variance, positions/max(positions-1, 1))
		p.BlendInPlace(bn.running.Variance, unbiased, momentum)
		return p.Normalize(x.Rows, batch)
	}
	backward := func(grad cgo.Tensor) []cgo.Tensor {
		dx, dScale, dOffset := p.NormalizeBackward(p.Contiguous(grad), x.Rows, batch)
		// Through the statistics, a row with share w gains −w·γ/σ·(dβ + dγ·(x − μ)/σ), which is w·(slope·x + level).
		inverseStd := p.InverseSqrt(p.Shift(batch.Variance, batch.Epsilon))
		gain := p.Scale(p.Mul(batch.Scale, inverseStd), -1)
		slope := p.Mul(gain, p.Mul(dScale, inverseStd))
		level := p.Sub(p.Mul(gain, dOffset), p.Mul(slope, batch.Mean))
		dtype := dx.DType()
		pull := p.MulAdd(x.Rows, p.Cast(slope, dtype), p.Cast(level, dtype))
		p.AddProductInPlace(dx, pull, p.Reshape(p.Cast(shares, dtype), -1, 1))
		return []cgo.Tensor{dx, dScale, dOffset}
	}
	return x.with(p.Custom([]cgo.Tensor{x.Rows, batch.Scale, batch.Offset}, forward, backward))
}

// shares returns each row's share of the batch's positions, and the number of those.
func (x Signal) shares(s *cgo.Scope) (shares cgo.Tensor, positions float64) {
	rows := x.Rows.Shape()[0]
	var uses []float32
	if x.layout == nil {
		uses, positions = slices.Repeat([]float32{1}, rows), float64(rows)
	} else {
		uses, positions = x.layout.uses(rows), float64(x.layout.traces()*x.layout.length)
	}
	return s.Scale(s.Cast(cgo.From(s, uses), s.Exact), 1/positions), positions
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
