package attacks

import (
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/supervised"
)

const alignedSmoothing = 0.1

// newAligned builds our own attack: four views of the whole trace, chosen so that padding cannot fool it by accident.
func newAligned(cfg *Config, sites []string) (learner, error) {
	return alignedOver(cfg, sites, func(t dataset.Trace) dataset.Trace { return t })
}

// newIncoming builds aligned over the incoming cells alone. No outgoing padding can change its answers.
func newIncoming(cfg *Config, sites []string) (learner, error) {
	return alignedOver(cfg, sites, func(t dataset.Trace) (kept dataset.Trace) {
		kept.Directions = make([]dataset.Direction, 0, t.Len())
		if t.Times != nil {
			kept.Times = make([]float64, 0, t.Len())
		}
		for cell, direction := range t.Directions {
			if direction == dataset.Incoming {
				if kept.Directions = append(kept.Directions, direction); t.Times != nil {
					kept.Times = append(kept.Times, t.Times[cell])
				}
			}
		}
		return kept
	})
}

func alignedOver(cfg *Config, sites []string, filter func(dataset.Trace) dataset.Trace) (learner, error) {
	seen := func(t dataset.Trace) dataset.Trace {
		if !cfg.timed {
			t.Times = nil
		}
		return cfg.cut(filter(t))
	}
	design := func(rows, channels int, fill func(dataset.Trace, []float32), kernel int, stages ...int) supervised.Design {
		return supervised.Design{
			Chunk: 128,
			Layers: func(b *nn.Builder, classes int) nn.Sequential {
				return alignedLayers(b, channels, classes, kernel, stages)
			},
			Input: func(s *cgo.Scope, traces dataset.Set) nn.Signal {
				return nn.Values(s, traces, rows, channels, func(t dataset.Trace, values []float32) { fill(seen(t), values) })
			},
		}
	}
	fine := []int{32, 48, 64, 96, 192}
	views := []view{{"cells", design(cellRows, cellChannels, byIncomingCell, 5, fine...)}}
	if cfg.timed {
		views = append(views, view{"slots", design(slotRows, slotChannels, byTimeSlot, 5, fine...)},
			view{"rates", design(rateRows, rateChannels, byRate, 3, 64, 96)})
	}
	e, err := newEnsemble(cfg, sites, views...)
	if err != nil {
		return nil, err
	}
	for _, network := range e.networks {
		network.plan.Loss = supervised.CrossEntropy(alignedSmoothing)
	}
	e.trees = &trees{cfg: cfg, labels: supervised.NewLabels(sites), count: cfg.Trees, features: func(t dataset.Trace) []float32 { return totals(seen(t)) }}
	e.votes = slices.Repeat([]float32{0.5}, len(views)+1)
	return e, nil
}

// alignedLayers is a small network that pools over the whole length. The views tell it where in the load each row is.
func alignedLayers(b *nn.Builder, width, classes, kernel int, stages []int) (layers nn.Sequential) {
	for stage, channels := range stages {
		if stage > 0 {
			layers = append(layers, nn.MaxPool{Window: nn.Window{Kernel: 2, Stride: 2}})
		}
		conv := b.Conv(fmt.Sprint("conv", stage), width, channels, nn.Window{Kernel: kernel, PadLeft: kernel / 2, PadRight: kernel / 2}, false)
		layers, width = append(layers, conv, b.BatchNorm(fmt.Sprint("norm", stage), channels), nn.ReLU{}), channels
	}
	const hidden = 256
	return append(layers, nn.Branches{{nn.Average{}}, {nn.Peak{}}}, b.BatchNorm("pooled", 2*width), nn.NewDropout(0.2),
		b.Linear("hidden", 2*width, hidden, false), b.BatchNorm("norm", hidden), nn.ReLU{}, nn.NewDropout(0.2),
		nn.Widen{}, b.Linear("out", hidden, classes, true))
}
