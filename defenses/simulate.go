package defenses

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"sync"
	"sync/atomic"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/playback"
)

// Link is the simulated connection between client and bridge. The zero value is what published simulators assume.
type Link struct {
	// Latency is the seconds that a cell takes from one end to the other, at most [MaxLatency].
	Latency float64 `json:"latency_seconds"`
	// Propagate makes a cell late by as much as the last cell of the other direction that it could be an answer to.
	// With no latency every cell could be an answer to the one before, which overstates the cost; see [TorLatency].
	Propagate bool `json:"propagate"`
}

const (
	// TorLatency is the latency to propagate delays over, when no better one is known. In the Wang14 data set, 95 % of
	// the loads that begin with a request wait at least twice this for an answer.
	TorLatency = 0.1
	// MaxLatency is the longest latency accepted, in seconds. Anything above it is almost surely in milliseconds.
	MaxLatency = 5
)

// Check returns an error unless the latency is from 0 to [MaxLatency].
func (l Link) Check() error {
	if l.Latency >= 0 && l.Latency <= MaxLatency {
		return nil
	}
	return fmt.Errorf("latency must be from 0 to %d seconds, not %v (50 ms is 0.05)", MaxLatency, l.Latency)
}

// ErrNeedsTimes is the error of a defence that schedules cells by the clock, on traces that have no times.
var ErrNeedsTimes = errors.New("it has directions only, and this defence needs times, since it schedules cells by the clock")

// Each trace is allowed dummiesPerCell for each of its cells, and dummiesPerTrace more. A set may pass its traces'
// allowances by spareDummies in all. That lets a few odd traces through, and stops absurd settings before memory does.
const (
	dummiesPerCell  = 20
	dummiesPerTrace = 20_000
	spareDummies    = 5_000_000
)

var errTooMuchPadding = fmt.Errorf("the padding does not end, or is out of all proportion: the limit is %d dummies a cell, "+
	"%d more a trace and %d more a set (look for extreme settings, very long pauses, or times that are not in seconds)",
	dummiesPerCell, dummiesPerTrace, spareDummies)

func allowedDummies(t dataset.Trace) int { return dummiesPerCell*t.Len() + dummiesPerTrace }

// simulations keeps buffers from one trace to the next, so that a trace allocates only its machines and its result.
var simulations = sync.Pool{New: func() any { return new(simulation) }}

// Simulate replays each trace through d's machines over draw.Link, and returns what an observer beside the client sees.
// It is the Defend method of every [Live] defence. A trace without cells starts no load, and stays empty.
func Simulate(ctx context.Context, d Live, traces dataset.Set, draw Draw) (dataset.Set, error) {
	if err := draw.Link.Check(); err != nil {
		return nil, err
	}
	traits := d.Traits()
	var excess atomic.Int64
	return perTrace{defend: func(t dataset.Trace, rng *rand.Rand) (dataset.Trace, error) {
		link := draw.Link
		switch {
		case t.Len() == 0:
			return t, nil
		case t.Times == nil && !traits.Untimed:
			return t, ErrNeedsTimes
		case t.Times == nil:
			link = Link{}
		}
		site := ""
		if traits.Label {
			site = t.Site
		}
		bridge := d.Bridge(playback.BridgeRand(rng))
		client := d.Client(site, rng)

		s := simulations.Get().(*simulation)
		defer simulations.Put(s)
		defended, err := s.run(t, client, bridge, link, traits.End)
		if err == nil && excess.Add(int64(defended.Len()-t.Len()-allowedDummies(t))) > spareDummies {
			err = errTooMuchPadding
		}
		return defended, err
	}}.Defend(ctx, traces, draw)
}
