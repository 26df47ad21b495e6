package transport

import (
	cryptorand "crypto/rand"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/frugal-wf/frugal/defenses"
)

var (
	errNoCredit = fmt.Errorf("too much padding for too little data: the limit is %d dummies, and %d more for each real cell", maxCredit, creditPerCell)
	errSlowLink = errors.New("the link is too slow for the defence")
)

// order is a run of like frames that are due, and wait only for the link.
type order struct {
	header
	count int
}

// schedule decides what one end sends. Like the machines that it drives, it has no clock and no socket, and it counts
// bytes without holding them. This file carries out a machine's actions; load.go says when there is a machine.
type schedule struct {
	defense  defenses.Live
	traits   defenses.Traits
	isClient bool
	now      time.Time
	err      error

	unsent int   // bytes that no order covers yet
	marker flags // the end of the stream, if it waits behind them
	told   int   // how many of the waiting cells the machine knows of

	orders   []order
	ordered  int       // bytes that they cover
	caughtUp time.Time // when there last were none
	credit   int

	machine defenses.Machine // of the last load; it may go on padding after that has ended
	origin  time.Time        // of its clock
	clock   float64          // at its last event
	wake    float64          // on its clock, or 0

	load
}

func newSchedule(defense defenses.Live, isClient bool) *schedule {
	return &schedule{defense: defense, traits: defense.Traits(), isClient: isClient, credit: maxCredit}
}

func (s *schedule) fail(err error) {
	if s.err == nil {
		s.err = err
	}
}

// waiting counts the real cells that have not been ordered. Writes share cells, since Tor's own are hidden inside TLS.
func (s *schedule) waiting() int {
	cells := (s.unsent + PayloadSize - 1) / PayloadSize
	if s.marker != 0 {
		cells++
	}
	return cells
}

// timersPerTurn keeps a machine whose timer is always due from holding the connection's lock for ever.
const timersPerTurn = 1024

// advance moves the clock, and fires the timers that are due. At a tie they wait for any other event, as they do in
// the simulator, so that a slot can carry a cell that is queued just then.
func (s *schedule) advance(now time.Time, ties bool) {
	s.now = now
	for range timersPerTurn {
		if due := s.due(); due.IsZero() || due.After(now) || due.Equal(now) && !ties {
			return
		}
		s.step(defenses.Timer, 0)
	}
}

// due returns when the machine's timer fires, or the zero time.
func (s *schedule) due() time.Time {
	const farthest = 1e9 // seconds that a Duration can hold
	if s.wake == 0 {
		return time.Time{}
	}
	return s.origin.Add(time.Duration(math.Ceil(min(s.wake, farthest) * 1e9)))
}

// newMachine replaces the machine. The next event must be its start.
func (s *schedule) newMachine(site string) {
	var seed [32]byte
	_, _ = cryptorand.Read(seed[:]) // never fails
	rng := rand.New(rand.NewChaCha8(seed))
	s.origin, s.told, s.clock, s.wake = s.now, 0, 0, 0
	defer s.contain()
	if s.isClient {
		s.machine = s.defense.Client(site, rng)
	} else {
		s.machine = s.defense.Bridge(rng)
	}
}

// contain keeps a machine's panic to its own connection. The value is left out, since it could name the site.
func (s *schedule) contain() {
	if recover() != nil {
		s.fail(fmt.Errorf("defence %s panicked", s.defense.Name()))
	}
}

// feed tells the machine of the cells that are new to it.
func (s *schedule) feed() {
	s.rideBy = time.Time{}
	for s.told < s.waiting() && s.err == nil {
		s.told++
		s.step(defenses.Queued, 0)
	}
}

// step gives the machine one event, and carries out its answer.
func (s *schedule) step(kind defenses.EventKind, note uint32) {
	// A timer fires late, and the more so when no data wakes the process. A machine that saw this would add it up, and
	// drift from its simulation by an amount that tells of the data.
	now := s.wake
	if kind != defenses.Timer {
		now = s.now.Sub(s.origin).Seconds()
	}
	s.clock, s.wake = max(s.clock, now), 0
	action := s.ask(defenses.Event{Kind: kind, Note: note, Waiting: s.told, Now: s.clock})
	if kind == defenses.Start && s.isClient {
		h := header{flags: flagOutside | flagStart, note: action.Note}
		if s.announced {
			h.flags |= flagAnnounced
		}
		s.order(h, 1)
		action.Note = 0
	}
	if !action.Valid() {
		s.fail(fmt.Errorf("defence %s gave an invalid action", s.defense.Name())) // whose note could tell of the site
	}
	if s.err != nil {
		return
	}
	if !math.IsInf(action.Wake, 1) {
		s.wake = action.Wake
	}
	if action.Note == 0 {
		s.send(action.Send, 0)
	} else {
		s.send(action.Send-1, 0)
		s.send(1, action.Note)
	}
}

func (s *schedule) ask(event defenses.Event) defenses.Action {
	if s.err != nil {
		return defenses.Action{}
	}
	defer s.contain()
	return s.machine.Step(event)
}

// send orders the machine's cells: real ones while it has any, and then dummies.
func (s *schedule) send(cells int, note uint32) {
	if cells > 0 {
		s.lastCell = s.now
	}
	for ; cells > 0 && s.told > 0; cells-- {
		s.told--
		s.sendReal(header{note: note})
	}
	if cells > 0 && note == 0 && s.riding() {
		cells--
		s.sendLone()
	}
	if cells > 0 {
		s.order(header{note: note}, cells)
	}
}

func (s *schedule) sendReal(h header) {
	length := min(s.unsent, PayloadSize)
	h.length, s.unsent, s.ordered = uint16(length), s.unsent-length, s.ordered+length
	if length == 0 {
		h.flags, s.marker = h.flags|s.marker, 0
	}
	if s.waiting() > 0 {
		h.flags, s.lastBurst = h.flags|flagMore, s.now
	}
	s.order(h, 1)
}

func (s *schedule) order(h header, count int) {
	if h.real() {
		s.earn()
	} else {
		s.spend(count)
	}
	if s.owesEnd {
		s.owesEnd, count = false, count-1
		s.orders = append(s.orders, order{header{h.flags | flagEnd, h.length, h.note}, 1})
	}
	if count > 0 {
		s.enqueue(order{h, count})
	}
}

// enqueue puts data ahead of the dummies that a slow link has yet to take. The frames look the same in any order, and
// data behind them would make Tor send less, which makes for more dummies.
func (s *schedule) enqueue(o order) {
	at, dummy := len(s.orders), header{}
	if at == 0 {
		s.caughtUp = s.now
	} else if s.orders[at-1].header == dummy && o.real() && o.note == 0 {
		at--
	}
	switch {
	case at > 0 && s.orders[at-1].header == o.header:
		if run := &s.orders[at-1]; o.header != dummy || run.count < maxLateDummies || s.now.Sub(s.caughtUp) < maxBehind {
			run.count += o.count
		}
	case len(s.orders) > maxOrders:
		s.fail(errSlowLink)
	default:
		s.orders = slices.Insert(s.orders, at, o)
	}
}

// next takes the first frame off the orders, which must not be empty.
func (s *schedule) next() header {
	first := &s.orders[0]
	if first.count--; first.count == 0 {
		s.orders = s.orders[1:]
	}
	s.ordered -= int(first.length)
	return first.header
}

func (s *schedule) earn() { s.credit = min(s.credit+creditPerCell, maxCredit) }

// spend ends the connection when the credit runs out. Leaving the dummies out would send the rest undefended.
func (s *schedule) spend(credit int) {
	if s.credit -= credit; s.credit < 0 {
		s.fail(errNoCredit)
	}
}
