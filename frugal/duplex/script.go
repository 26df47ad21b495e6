package duplex

import (
	"fmt"
	"math"
	"math/rand/v2"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/pacing"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// The ends, as indices.
const (
	client = iota
	bridge
	ends
)

// A rollout's clock ticks for the client's slot and for the bridge's in turn.
const tickSeconds = pacing.SlotSeconds / ends

// longestLoad, in seconds, is where training cuts a trace.
const longestLoad = 120

// load is a training trace that has cells.
type load struct {
	trace  *dataset.Trace
	class  int
	failed bool
}

func loadsOf(traces dataset.Set) (loads []load, sites int, err error) {
	labels, loaded := supervised.NewLabels(traces.Sites()), map[string]bool{}
	for i := range traces {
		t := &traces[i]
		if class, known := labels.Class(t.Site); known && t.Len() > 0 {
			loads = append(loads, load{t, class, t.Failed()})
		}
		if !t.Failed() {
			loaded[t.Site] = true
		}
	}
	if len(loaded) < 2 {
		return nil, 0, fmt.Errorf("duplex learns to make sites look alike, so it needs two or more that have loads of at least %d cells", dataset.MinCells)
	}
	return loads, len(labels.Sites), nil
}

// run is the cells that one end queues between two ticks.
type run struct {
	tick int
	// through is the number of the end's cells up to and including these.
	through int
	// needs is how many of the other end's runs must have left first, if delays propagate.
	needs int
}

// script is a page load as a rollout plays it, by runs and not by cells.
type script struct {
	load
	runs        [ends][]run
	cells, last int // the last tick with a cell
	propagate   bool
}

// variation makes another load of the same site. Without it, the classifier would learn the training loads by heart.
type variation struct {
	// stretch multiplies the times, lag is then added to all but the first, and growth multiplies the counts of cells.
	stretch, lag, growth float64
}

var unvaried = variation{stretch: 1, growth: 1}

func drawVariation(rng *rand.Rand) variation {
	around := func(spread float64) float64 { return math.Exp(spread*rng.NormFloat64() - spread*spread/2) }
	return variation{stretch: around(0.08), lag: rng.Float64() - 0.5, growth: around(0.02)}
}

// newScript applies package playback's rule for what a cell depends on to whole runs and ticks, which are far fewer than
// the cells. A test holds the resulting slowdown to the simulator's.
func newScript(l load, v variation, propagate bool) *script {
	t, s := l.trace, &script{load: l, propagate: propagate}
	const roundTrip = int(2 * defenses.TorLatency / tickSeconds)
	var seen [ends]int
	answerable := 0
	for i, direction := range t.Directions {
		seconds := (t.Times[i] - t.Times[0]) * v.stretch
		if seconds > longestLoad {
			break
		} else if i > 0 {
			s.last = max(s.last, int(math.Ceil((seconds+v.lag)/tickSeconds))-1)
		}
		end, needs := client, len(s.runs[bridge])
		if direction == dataset.Incoming {
			for answerable < len(s.runs[client]) && s.runs[client][answerable].tick+roundTrip <= s.last {
				answerable++
			}
			end, needs = bridge, answerable
		}
		if runs := s.runs[end]; len(runs) == 0 || runs[len(runs)-1].tick < s.last {
			s.runs[end] = append(runs, run{tick: s.last})
		}
		seen[end]++
		r := &s.runs[end][len(s.runs[end])-1]
		if r.through = int(float64(seen[end])*v.growth + 0.5); propagate {
			r.needs = needs
		}
	}
	for _, runs := range s.runs {
		if len(runs) > 0 {
			s.cells += runs[len(runs)-1].through
		}
	}
	return s
}
