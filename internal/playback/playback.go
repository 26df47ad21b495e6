// Package playback says when each cell of a recorded page load is ready to be sent. The simulator and the replay over a
// real connection share it, so that they differ only in how the cells travel.
package playback

import (
	"math"
	"math/rand/v2"

	"github.com/frugal-wf/frugal/dataset"
)

var never = math.Inf(1)

// Cell is one cell of the trace that is being replayed.
type Cell struct {
	Time  float64 // as recorded, but never before an earlier cell's
	Late  float64 // how much later it left, once it has
	Index int     // its place in the trace
	needs int     // how many cells of the other direction must leave before it can be queued
}

// Source stands for the browser or for the network beyond the bridge: it feeds one direction's cells to one end.
type Source struct {
	Cells        []Cell
	Queued, Sent int
	shift        float64 // the delay that has been passed on to this direction so far
	Next         float64 // when Cells[Queued] joins the queue; +Inf while that is not known
}

// Load divides t between the two sources, whose buffers it reuses.
func Load(browser, network *Source, t dataset.Trace, latency float64, propagate bool) {
	out, in := browser.Cells[:0], network.Cells[:0]
	time, answerable := math.Inf(-1), 0
	if t.Times == nil {
		time = 0
	}
	for i, direction := range t.Directions {
		if t.Times != nil && t.Times[i] > time {
			time = t.Times[i]
		}
		cell := Cell{Time: time, Index: i}
		if direction == dataset.Outgoing {
			if propagate {
				cell.needs = len(in)
			}
			out = append(out, cell)
			continue
		}
		// An incoming cell can only answer a cell that left at least a round trip before.
		for propagate && answerable < len(out) && out[answerable].Time+2*latency <= time {
			answerable++
		}
		cell.needs = answerable
		in = append(in, cell)
	}
	*browser, *network = Source{Cells: out}, Source{Cells: in}
	browser.Schedule(network)
	network.Schedule(browser)
}

// Schedule works out when the next cell joins the queue.
func (s *Source) Schedule(other *Source) {
	s.Next = never
	if s.Queued == len(s.Cells) {
		return
	}
	cell := &s.Cells[s.Queued]
	if cell.needs > other.Sent {
		return
	}
	if cell.needs > 0 && other.Cells[cell.needs-1].Late > s.shift {
		s.shift = other.Cells[cell.needs-1].Late
	}
	s.Next = cell.Time + s.shift
}

// Before reports whether s queues a cell sooner than other does. Ties keep the order of the trace.
func (s *Source) Before(other *Source) bool {
	if s.Next != other.Next || s.Next == never {
		return s.Next < other.Next
	}
	return s.Cells[s.Queued].Index < other.Cells[other.Queued].Index
}

// Waiting returns how many cells are queued and not yet sent.
func (s *Source) Waiting() int { return s.Queued - s.Sent }

// BridgeRand splits the bridge's random stream off a trace's, and leaves the rest for the client.
// With a stream each, one end's draws tell nothing of the other's.
func BridgeRand(rng *rand.Rand) *rand.Rand { return rand.New(rand.NewPCG(rng.Uint64(), rng.Uint64())) }
