package defenses

import (
	"math"

	"github.com/frugal-wf/frugal/dataset"
)

var never = math.Inf(1)

// recordedCell is one cell of the trace that is being replayed.
type recordedCell struct {
	time  float64 // as recorded, but never before an earlier cell's
	late  float64 // how much later it left, once it has
	index int     // its place in the trace
	needs int     // how many cells of the other direction must leave before it can be queued
}

// source stands for the browser or for the network beyond the bridge: it feeds one direction's cells to one end.
type source struct {
	cells        []recordedCell
	queued, sent int
	shift        float64 // the delay that has been passed on to this direction so far
	next         float64 // when cells[queued] joins the queue; never while that is not known
}

// loadSources divides t between the two sources, whose buffers it reuses.
func loadSources(browser, network *source, t dataset.Trace, link Link) {
	out, in := browser.cells[:0], network.cells[:0]
	time, answerable := math.Inf(-1), 0
	if t.Times == nil {
		time = 0
	}
	for i, direction := range t.Directions {
		if t.Times != nil && t.Times[i] > time {
			time = t.Times[i]
		}
		cell := recordedCell{time: time, index: i}
		if direction == dataset.Outgoing {
			if link.Propagate {
				cell.needs = len(in)
			}
			out = append(out, cell)
			continue
		}
		// An incoming cell can only answer a cell that left at least a round trip before.
		for link.Propagate && answerable < len(out) && out[answerable].time+2*link.Latency <= time {
			answerable++
		}
		cell.needs = answerable
		in = append(in, cell)
	}
	*browser, *network = source{cells: out}, source{cells: in}
	browser.schedule(network)
	network.schedule(browser)
}

// schedule works out when the next cell joins the queue.
func (s *source) schedule(other *source) {
	s.next = never
	if s.queued == len(s.cells) {
		return
	}
	cell := &s.cells[s.queued]
	if cell.needs > other.sent {
		return
	}
	if cell.needs > 0 && other.cells[cell.needs-1].late > s.shift {
		s.shift = other.cells[cell.needs-1].late
	}
	s.next = cell.time + s.shift
}

// before reports whether s queues a cell sooner than other does. Ties keep the order of the trace.
func (s *source) before(other *source) bool {
	if s.next != other.next || s.next == never {
		return s.next < other.next
	}
	return s.cells[s.queued].index < other.cells[other.queued].index
}

func (s *source) waiting() int { return s.queued - s.sent }
