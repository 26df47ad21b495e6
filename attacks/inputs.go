package attacks

import (
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// The values of Config.Input.
const (
	directions        = "directions"
	signedTimes       = "times"
	directionsAndGaps = "both"
)

// longestLoad, in seconds, keeps an absurd time from overflowing a network.
const longestLoad = 1e5

// clock tells how long into its load each cell of a trace comes.
type clock struct {
	times  []float64
	origin float64
}

// newClock counts from the first cell: an eavesdropper does not know when the user clicked.
func newClock(t dataset.Trace) clock {
	if len(t.Times) == 0 {
		return clock{}
	}
	return clock{t.Times, t.Times[0]}
}

// at returns zero for a trace without times.
func (c clock) at(cell int) float64 {
	if c.times == nil {
		return 0
	}
	if seconds := c.times[cell] - c.origin; seconds > 0 {
		return min(seconds, longestLoad)
	}
	return 0
}

// bunched says whether a cell comes with the one before it, as the cells of one TLS record do. A dummy with a time of its
// own does not.
func (c clock) bunched(cell int) bool {
	const instant = 1e-5 // seconds
	return cell > 0 && c.times != nil && c.times[cell]-c.times[cell-1] < instant
}

// clock is newClock, except that WFlib's networks take the times of its files as they are, which start near zero.
func (cfg *Config) clock(t dataset.Trace) clock {
	c := newClock(t)
	if cfg.imported && c.origin > 0 && c.origin < 1 {
		c.origin = 0
	}
	return c
}

// plainInput returns one channel: each cell's direction, or its time signed by its direction.
func (cfg *Config) plainInput() supervised.Input {
	if cfg.Input != signedTimes {
		return func(s *cgo.Scope, traces dataset.Set) nn.Signal { return nn.Directions(s, traces, cfg.InputLength) }
	}
	return cfg.perCell(func(t dataset.Trace, c clock, values []float32) {
		for cell, direction := range t.Directions {
			values[cell] = float32(direction) * float32(c.at(cell))
		}
	})
}

// perCell returns an input of one channel. Fill is given the trace cut to the input's length.
func (cfg *Config) perCell(fill func(t dataset.Trace, c clock, values []float32)) supervised.Input {
	return func(s *cgo.Scope, traces dataset.Set) nn.Signal {
		return nn.Values(s, traces, cfg.InputLength, 1, func(t dataset.Trace, values []float32) {
			fill(cfg.cut(t), cfg.clock(t), values)
		})
	}
}

// cut returns as much of a trace as the attack reads.
func (cfg *Config) cut(t dataset.Trace) dataset.Trace {
	if cells := cfg.InputLength; cells > 0 && t.Len() > cells {
		t.Directions, t.Dummy = t.Directions[:cells], nil
		if t.Times != nil {
			t.Times = t.Times[:cells]
		}
	}
	return t
}

// bundle returns the input of a network that starts with a branch for each of the inputs.
func bundle(inputs ...supervised.Input) supervised.Input {
	return func(s *cgo.Scope, traces dataset.Set) nn.Signal {
		parts := make([]nn.Signal, len(inputs))
		for i, input := range inputs {
			parts[i] = input(s, traces)
		}
		return nn.Bundle(parts...)
	}
}

// lane returns 0 for an outgoing cell and 1 for an incoming one.
func lane(d dataset.Direction) int { return int(1-d) / 2 }
