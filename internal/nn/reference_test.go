package nn

import (
	"math"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
)

// dense is a batch with nothing shared, indexed [trace][position][channel]. Its methods are the textbook layers, in
// plain Go: the twin that the fast ones are tested against.
type dense [][][]float64

func denseDirections(traces dataset.Set, length int) dense {
	return build(len(traces), length, 1, func(i, position, _ int) float64 {
		if position < traces[i].Len() {
			return float64(traces[i].Directions[position])
		}
		return 0
	})
}

func build(traces, length, channels int, value func(i, position, channel int) float64) dense {
	x := make(dense, traces)
	for i := range x {
		for position := range length {
			row := make([]float64, channels)
			for channel := range row {
				row[channel] = value(i, position, channel)
			}
			x[i] = append(x[i], row)
		}
	}
	return x
}

func (x dense) length() int   { return len(x[0]) }
func (x dense) channels() int { return len(x[0][0]) }

func (x dense) each(f func(v float64, channel int) float64) dense {
	return build(len(x), x.length(), x.channels(), func(i, position, channel int) float64 { return f(x[i][position][channel], channel) })
}

// tap returns what a window's tap reads for an output position.
func (x dense) tap(w Window, i, position, tap, channel int) float64 {
	if at := position*max(w.Stride, 1) - w.PadLeft + tap*max(w.Dilation, 1); at >= 0 && at < x.length() {
		return x[i][at][channel]
	}
	return 0
}

func (x dense) outputs(w Window) (count int) {
	for count*max(w.Stride, 1)+(w.Kernel-1)*max(w.Dilation, 1) < x.length()+w.PadLeft+w.PadRight {
		count++
	}
	return count
}

func (x dense) forward(layer Layer, training bool) dense {
	switch l := layer.(type) {
	case Sequential:
		for _, inner := range l {
			x = x.forward(inner, training)
		}
	case ReLU:
		return x.each(func(v float64, _ int) float64 { return max(v, 0) })
	case ELU:
		return x.each(func(v float64, _ int) float64 { return max(v, 0) + math.Expm1(min(v, 0)) })
	case Flatten:
		return build(len(x), 1, x.length()*x.channels(), func(i, _, k int) float64 { return x[i][k%x.length()][k/x.length()] })
	case MaxPool:
		return build(len(x), x.outputs(l.Window), x.channels(), func(i, position, channel int) float64 {
			highest := math.Inf(-1)
			for tap := range l.Kernel {
				highest = max(highest, x.tap(l.Window, i, position, tap, channel))
			}
			return highest
		})
	case Affine:
		return x.affine(l)
	case BatchNorm:
		mean, variance := cgo.Read[float64](l.running.Mean), cgo.Read[float64](l.running.Variance)
		if training {
			mean, variance = x.moments()
		}
		scale, offset := cgo.Read[float64](l.running.Scale), cgo.Read[float64](l.running.Offset)
		return x.each(func(v float64, c int) float64 { return (v-mean[c])/math.Sqrt(variance[c]+1e-5)*scale[c] + offset[c] })
	}
	return x
}

func (x dense) affine(l Affine) dense {
	w, out := Window{Kernel: 1}, l.weight.Shape()[0]
	if l.window != nil {
		w = *l.window
	}
	weight, bias := cgo.Read[float64](l.weight), make([]float64, out)
	if l.bias.Present() {
		bias = cgo.Read[float64](l.bias)
	}
	return build(len(x), x.outputs(w), out, func(i, position, o int) float64 {
		sum := bias[o]
		for tap := range w.Kernel {
			for c := range x.channels() {
				sum += weight[(o*w.Kernel+tap)*x.channels()+c] * x.tap(w, i, position, tap, c)
			}
		}
		return sum
	})
}

func (x dense) moments() (mean, variance []float64) {
	mean, variance = make([]float64, x.channels()), make([]float64, x.channels())
	count := float64(len(x) * x.length())
	x.each(func(v float64, c int) float64 { mean[c] += v / count; return 0 })
	x.each(func(v float64, c int) float64 { variance[c] += (v - mean[c]) * (v - mean[c]) / count; return 0 })
	return mean, variance
}

func (x dense) values() (all []float64) {
	x.each(func(v float64, _ int) float64 { all = append(all, v); return 0 })
	return all
}
