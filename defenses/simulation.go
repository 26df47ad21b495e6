package defenses

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/playback"
)

var never = math.Inf(1)

// simulation is one page load, replayed event by event.
//
// Its clock is the trace's own, which was read at the client. The bridge's side is reckoned one latency ahead: what it
// sends reaches the client at once, and what the client sends takes a whole round trip. Neither machine can tell the
// difference, and a cell that is not delayed keeps its recorded time to the last bit.
type simulation struct {
	trace          dataset.Trace
	client, bridge end
	now, roundTrip float64
	uplink         []message // what the client has sent, in order; the first `arrived` have reached the bridge
	arrived        int
	greeting       uint32 // the note of the client's start

	seen     dataset.Trace // by the observer
	seenTime float64       // of the last cell seen
	furthest int           // the highest index of a real cell seen
	maxCells int
	err      error
}

// end is the client or the bridge.
type end struct {
	playback.Source
	machine     Machine
	started     bool
	origin      float64 // of the machine's clock
	clock, wake float64 // on the machine's clock
	due         float64 // wake on the simulation's clock, or never
}

type message struct {
	arrives float64
	kind    EventKind
	note    uint32
}

// timersPerCell bounds the timers of a load, per cell that it may have, for a machine that wakes for ever but never sends.
const timersPerCell = 4

// run replays t, which has at least one cell.
func (s *simulation) run(t dataset.Trace, client, bridge Machine, link Link, tellEnd bool) (dataset.Trace, error) {
	s.reset(t, client, bridge, link)
	s.start(&s.client, 0)
	for timers := 0; s.err == nil; {
		if tellEnd && s.client.Sent+s.bridge.Sent == t.Len() {
			tellEnd = false
			s.post(Ended, 0)
			s.step(&s.client, Ended, 0)
		}
		feeding, waking, arrives := &s.client, &s.client, never
		if s.bridge.Before(&s.client.Source) {
			feeding = &s.bridge
		}
		if s.bridge.due < s.client.due {
			waking = &s.bridge
		}
		if s.arrived < len(s.uplink) {
			arrives = s.uplink[s.arrived].arrives
		}
		// Of events at one time, timers come last, so that a slot can carry a cell that is queued just then.
		switch {
		case waking.due < arrives && waking.due < feeding.Next:
			if timers++; timers > timersPerCell*s.maxCells {
				return t, errors.New("its timers never end (or the trace has a very long pause, or times that are not in seconds)")
			}
			s.fire(waking)
		case feeding.Next < arrives:
			s.feed(feeding)
		case arrives < never:
			s.deliver()
		default:
			return s.result()
		}
	}
	return t, s.err
}

func (s *simulation) reset(t dataset.Trace, client, bridge Machine, link Link) {
	*s = simulation{
		trace:     t,
		client:    end{Source: s.client.Source, machine: client, due: never},
		bridge:    end{Source: s.bridge.Source, machine: bridge, due: never},
		roundTrip: 2 * link.Latency,
		uplink:    s.uplink[:0],
		seen:      dataset.Trace{Directions: s.seen.Directions[:0], Times: s.seen.Times[:0], Dummy: s.seen.Dummy[:0]},
		maxCells:  t.Len() + allowedDummies(t) + spareDummies,
	}
	playback.Load(&s.client.Source, &s.bridge.Source, t, link.Latency, link.Propagate)
	s.now = min(s.client.Next, s.bridge.Next)
	s.seenTime = s.now
	s.post(Start, 0)
}

func (s *simulation) result() (dataset.Trace, error) {
	t := s.trace
	if out, in := s.client.Waiting(), s.bridge.Waiting(); s.client.Sent+s.bridge.Sent < t.Len() {
		return t, fmt.Errorf("real cells are never sent: %d outgoing and %d incoming are waiting, and no timer is set", out, in)
	}
	t.Directions, t.Dummy = slices.Clone(s.seen.Directions), slices.Clone(s.seen.Dummy)
	if t.Times != nil {
		t.Times = slices.Clone(s.seen.Times)
	}
	return t, nil
}

func (s *simulation) advance(to float64) {
	if to > s.now {
		s.now = to
	}
}

func (s *simulation) start(e *end, note uint32) {
	if !e.started {
		e.started, e.origin = true, s.now
		s.step(e, Start, note)
	}
}

func (s *simulation) fire(e *end) {
	s.advance(e.due)
	// Rounding on the way to the simulation's clock and back must not wake a machine early.
	if e.wake > e.clock {
		e.clock = e.wake
	}
	s.step(e, Timer, 0)
}

// feed queues the next real cell at e.
func (s *simulation) feed(e *end) {
	s.advance(e.Next)
	// A cell recorded within the first round trip shows that the bridge was already at work.
	s.start(e, s.greeting)
	e.Queued++
	e.Schedule(&s.peer(e).Source)
	s.step(e, Queued, 0)
}

// post sends something from the client to the bridge.
func (s *simulation) post(kind EventKind, note uint32) {
	s.uplink = append(s.uplink, message{s.now + s.roundTrip, kind, note})
}

// deliver hands the bridge the next thing that the client sent.
func (s *simulation) deliver() {
	m := s.uplink[s.arrived]
	s.arrived++
	s.advance(m.arrives)
	if m.kind == Start {
		s.start(&s.bridge, s.greeting)
	} else {
		s.step(&s.bridge, m.kind, m.note)
	}
}

func (s *simulation) peer(e *end) *end {
	if e == &s.client {
		return &s.bridge
	}
	return &s.client
}

// step gives e's machine one event, and carries out its answer.
func (s *simulation) step(e *end, kind EventKind, note uint32) {
	if elapsed := s.now - e.origin; elapsed > e.clock && kind != Timer {
		e.clock = elapsed
	}
	action := e.machine.Step(Event{Kind: kind, Note: note, Waiting: e.Waiting(), Now: e.clock})
	if kind == Start && e == &s.client {
		s.greeting, action.Note = action.Note, 0
	}
	if !action.Valid() {
		s.err = fmt.Errorf("a machine answered %+v: Send and Wake must be at least 0, and a Note needs a cell to carry it", action)
		return
	}
	e.wake, e.due = action.Wake, never
	if action.Wake > 0 {
		e.due = e.origin + action.Wake
	}
	for left := action.Send; left > 0 && s.err == nil; left-- {
		if left > s.maxCells-s.seen.Len() {
			s.err = errTooMuchPadding
		} else if left > 1 {
			s.send(e, 0)
		} else {
			s.send(e, action.Note)
		}
	}
}

// send puts one cell on the link: a real one if any is waiting.
func (s *simulation) send(e *end, note uint32) {
	if s.now > s.seenTime {
		s.seenTime = s.now
	}
	kind, dummy := ReceivedDummy, true
	if e.Waiting() > 0 {
		cell := &e.Cells[e.Sent]
		if cell.Index > s.furthest {
			s.furthest = cell.Index
		} else if cell.Index < s.furthest && s.seenTime == cell.Time {
			// A cell that was overtaken has waited, if only for an instant, and its time must show it.
			s.seenTime = math.Nextafter(cell.Time, never)
		}
		cell.Late = s.now - cell.Time
		kind, dummy = Received, isDummy(s.trace, cell.Index)
		e.Sent++
		if peer := s.peer(e); peer.Next == never {
			peer.Schedule(&e.Source)
		}
	}
	s.seen.Times, s.seen.Dummy = append(s.seen.Times, s.seenTime), append(s.seen.Dummy, dummy)
	if e == &s.client {
		s.seen.Directions = append(s.seen.Directions, dataset.Outgoing)
		s.post(kind, note)
	} else {
		s.seen.Directions = append(s.seen.Directions, dataset.Incoming)
		s.step(&s.client, kind, note)
	}
}
