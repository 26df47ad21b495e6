package nn

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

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
	case Residual:
		main, shortcut := x.forward(l.Main, training), x.forward(l.Shortcut, training)
		return build(len(x), main.length(), main.channels(), func(i, position, c int) float64 { return main[i][position][c] + shortcut[i][position][c] })
	case Branches:
		joined := build(len(x), 1, 0, nil)
		for _, branch := range l {
			for i, rows := range x.forward(branch, training) {
				joined[i][0] = append(joined[i][0], rows[0]...)
			}
		}
		return joined
	case Average:
		return x.reduce(func(values []float64) float64 { return stat.Mean(values, nil) })
	case Peak:
		return x.reduce(slices.Max)
	case TwinConv:
		return x.twinConv(l)
	case MergeLanes:
		half := x.channels() / 2
		return build(len(x), x.length(), half, func(i, position, c int) float64 { return max(x[i][position][c], x[i][position][half+c]) })
	case Lengthen:
		return build(len(x), 2*x.length(), x.channels()/2, func(i, position, c int) float64 { return x[i][position%x.length()][2*c+position/x.length()] })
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
			mean, variance = x.moments(len(mean))
		}
		scale, offset := cgo.Read[float64](l.running.Scale), cgo.Read[float64](l.running.Offset)
		return x.each(func(v float64, c int) float64 {
			c %= len(mean)
			return (v-mean[c])/math.Sqrt(variance[c]+1e-5)*scale[c] + offset[c]
		})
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

// twinConv is the two-dimensional convolution, with a row of padding above and below.
func (x dense) twinConv(l TwinConv) dense {
	weight, bias, in := cgo.Read[float64](l.weight), cgo.Read[float64](l.bias), x.channels()/2
	return build(len(x), x.outputs(l.window), 2*len(bias), func(i, position, k int) float64 {
		lane, o := k/len(bias), k%len(bias)
		sum := bias[o]
		for c := range in {
			for row := range 3 {
				for tap := range l.window.Kernel {
					if from := lane + row - 1; from == 0 || from == 1 {
						sum += weight[((o*in+c)*3+row)*l.window.Kernel+tap] * x.tap(l.window, i, position, tap, from*in+c)
					}
				}
			}
		}
		return sum
	})
}

func (x dense) reduce(over func([]float64) float64) dense {
	return build(len(x), 1, x.channels(), func(i, _, c int) float64 {
		var values []float64
		for _, row := range x[i] {
			values = append(values, row[c])
		}
		return over(values)
	})
}

func (x dense) moments(channels int) (mean, variance []float64) {
	byChannel := make([][]float64, channels)
	x.each(func(v float64, c int) float64 { byChannel[c%channels] = append(byChannel[c%channels], v); return 0 })
	for _, values := range byChannel {
		m, v := stat.PopMeanVariance(values, nil)
		mean, variance = append(mean, m), append(variance, v)
	}
	return mean, variance
}

func (x dense) values() (all []float64) {
	x.each(func(v float64, _ int) float64 { all = append(all, v); return 0 })
	return all
}
