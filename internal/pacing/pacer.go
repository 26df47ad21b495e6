// Package pacing is one end of duplex: the rules that turn a choice of rate into cells, what a policy sees, and how its
// network's outputs become a choice. The live machines and the training's rollouts both drive it, so they cannot differ.
package pacing

import (
	"fmt"
	"math"
)

// SlotSeconds is the time between two of an end's turns to send.
const SlotSeconds = 0.05

// SlotTime returns when a slot comes, in seconds from the end's start. The ends take turns, the client first.
func SlotTime(slot int, client bool) float64 {
	if client {
		return (float64(slot) + 0.5) * SlotSeconds
	}
	return float64(slot+1) * SlotSeconds
}

// SlotAt returns the first slot that is not before the time.
func SlotAt(seconds float64, client bool) int {
	slot := max(int(seconds/SlotSeconds)-1, 0)
	for SlotTime(slot, client) < seconds {
		slot++
	}
	return slot
}

const (
	// IdleLimit is the seconds without a real cell after which an end is silent, whatever its policy wants.
	IdleLimit = 20
	// A cell that follows so many seconds without one begins a new load.
	newLoadAfter = 10

	// A transfer is bulk once it has queued bulkCells, and until an epoch has fewer than bulkPause queued or waiting. Its
	// rate cannot tell: Tor sends only as fast as the policy lets it.
	bulkCells, bulkPause = 8000, 32
	// bulkRate, in cells a second, limits what a bulk transfer may waste in an epoch when it stops.
	bulkRate = 16384
)

// Rules are what no policy can change.
type Rules struct {
	// EpochSlots is the number of slots from one choice to the next.
	EpochSlots int
	// WaitEpochs bounds every cell's wait, and is at least 2. With 0, real cells leave at once and only dummies are paced.
	WaitEpochs int
	// Follow is the cells that the client sends for each one that it receives, on top of its own rate.
	Follow float64
}

// NewRules returns the rules for an epoch, which must be above 0, and a longest wait, both in seconds.
func NewRules(epoch, maxWait, follow float64) (Rules, error) {
	const rounding = 1e-9
	r := Rules{EpochSlots: int(math.Round(epoch / SlotSeconds)), WaitEpochs: int(maxWait/epoch + rounding), Follow: follow}
	switch {
	case math.Abs(r.EpochSeconds()-epoch) > rounding:
		return r, fmt.Errorf("epoch: %v is not a multiple of %v seconds", epoch, SlotSeconds)
	case maxWait > 0 && r.WaitEpochs < 2:
		return r, fmt.Errorf("max-wait: %v is less than two epochs of %v seconds; only 0 may be", maxWait, epoch)
	}
	return r, nil
}

// EpochSeconds returns the time from one choice to the next.
func (r Rules) EpochSeconds() float64 { return float64(r.EpochSlots) * SlotSeconds }

// Eager reports whether real cells leave at once.
func (r Rules) Eager() bool { return r.WaitEpochs == 0 }

// Rate returns a level's cells a second: none at 0, then 2, and √2 times as many with each further level.
func Rate(level int) float64 {
	if level == 0 {
		return 0
	}
	return [2]float64{math.Sqrt2, 1}[level%2] * float64(int64(1)<<((level+1)/2))
}

// LevelOf is the inverse of [Rate], between the levels too.
func LevelOf(rate float64) float64 { return 2*math.Log2(rate) - 1 }

func (r Rules) quota(level int) int { return int(math.Ceil(Rate(level) * r.EpochSeconds())) }

// Pacer is the state of one end. Each epoch is a call of Turn, then of Choose if that asks for it, and then one of Slot
// for each slot. Queue and Receive may come at any time. What those three return is cells to send now, real ones first.
type Pacer struct {
	rules  Rules
	client bool

	level, quota int
	// Each slot has perSlot cells of the quota. The remainder adds up in spare, and gives some slots one more.
	perSlot, remainder, spare int

	waiting, left int     // real cells that are queued, and that have been sent
	credit        float64 // what the client owes for cells received
	ahead         int     // real cells that an eager end has sent in place of this epoch's dummies
	// deadlines has the number of real cells so far at each of the last turns, oldest first.
	deadlines []int
	idle      float64 // seconds of whole epochs since a real cell was queued

	now, last epoch
	load      history
}

// epoch counts what happened between two turns.
type epoch struct {
	queued, received, sent, real int
	// starved is the number of slots that left a real cell waiting.
	starved int
}

// history is what an end remembers of the load.
type history struct {
	age, held              float64 // seconds since the start, and since the level changed
	queued, received, sent int
	before                 int     // cells queued in the epoch before the last
	trend                  float64 // a fading average of the cells queued
	unbroken               int     // cells queued since the last pause
	peak                   int
}

// New returns an end at the start of a load.
func New(rules Rules, client bool) Pacer {
	return Pacer{rules: rules, client: client, deadlines: make([]int, max(rules.WaitEpochs-1, 0))}
}

// Waiting returns the number of real cells in the queue.
func (p *Pacer) Waiting() int { return p.waiting }

// Hears reports whether the client received a cell in the last epoch.
func (p *Pacer) Hears() bool { return p.last.received > 0 }

// Level returns the level in force.
func (p *Pacer) Level() int { return p.level }

// Idle returns the seconds of whole epochs that have passed since a real cell was queued.
func (p *Pacer) Idle() float64 { return p.idle }

// Asleep reports whether the end's slots stay empty until a real cell is queued.
func (p *Pacer) Asleep() bool { return p.level == 0 && p.waiting == 0 && p.now.queued == 0 }

// Queue adds real cells.
func (p *Pacer) Queue(cells int) int {
	p.waiting, p.now.queued = p.waiting+cells, p.now.queued+cells
	if !p.rules.Eager() {
		return 0
	}
	p.ahead += cells
	return p.send(cells)
}

// Receive counts cells from the other end, real or not.
func (p *Pacer) Receive(cells int) int {
	if !p.client || cells == 0 {
		return 0
	}
	p.now.received += cells
	p.credit += float64(cells) * p.rules.Follow
	owed := int(p.credit)
	p.credit -= float64(owed)
	return p.send(owed)
}

// Slot spreads the epoch's cells evenly, beginning with its first slot.
func (p *Pacer) Slot() int {
	due := p.perSlot
	if p.spare += p.remainder; p.spare > 0 {
		due, p.spare = due+1, p.spare-p.rules.EpochSlots
	}
	covered := min(due, p.ahead)
	p.ahead -= covered
	sent := p.send(due - covered)
	if p.waiting > 0 {
		p.now.starved++
	}
	return sent
}

func (p *Pacer) send(cells int) int {
	carried := min(cells, p.waiting)
	p.waiting, p.left = p.waiting-carried, p.left+carried
	p.now.sent, p.now.real = p.now.sent+cells, p.now.real+carried
	return cells
}

// Turn begins an epoch, and reports whether there is a level to choose. If not, the epoch is silent.
func (p *Pacer) Turn() bool {
	seconds, asleep := p.rules.EpochSeconds(), p.Asleep()
	if p.now.queued > 0 && p.idle >= newLoadAfter {
		p.load = history{}
	}
	if p.idle += seconds; p.now.queued > 0 {
		p.idle = 0
	}
	h, queued := &p.load, float64(p.now.queued)
	h.age, h.held, h.before = h.age+seconds, h.held+seconds, p.last.queued
	h.queued, h.received, h.sent = h.queued+p.now.queued, h.received+p.now.received, h.sent+p.now.sent
	const trendMemory = 5
	h.trend += (queued/seconds - h.trend) * seconds / trendMemory
	if h.unbroken += p.now.queued; p.now.queued+p.waiting < bulkPause {
		h.unbroken = 0
	}
	p.last, p.now, p.ahead = p.now, epoch{}, 0
	if len(p.deadlines) > 0 {
		p.deadlines[copy(p.deadlines, p.deadlines[1:])] = p.left + p.waiting
	}
	if asleep || p.idle >= IdleLimit && p.waiting == 0 {
		p.setLevel(0)
		return false
	}
	return true
}

// Choose sets the epoch's level: the one given, or the lowest above it that the rules allow.
func (p *Pacer) Choose(level int) {
	for least := p.leastCells(); p.rules.quota(level) < least; {
		level++
	}
	if level != p.level {
		p.load.held = 0
	}
	p.load.peak = max(p.load.peak, level)
	p.setLevel(level)
}

func (p *Pacer) setLevel(level int) {
	p.level, p.quota = level, p.rules.quota(level)
	p.perSlot, p.remainder = p.quota/p.rules.EpochSlots, p.quota%p.rules.EpochSlots
}

// leastCells returns what the coming epoch must send.
func (p *Pacer) leastCells() (least int) {
	if p.waiting > 0 {
		least = p.deadlines[0] - p.left
		if !p.client {
			// A client that hears nothing takes the load to be over.
			least = max(least, 1)
		}
	}
	if p.load.unbroken > bulkCells && !p.rules.Eager() {
		// No page is like this, so there is little to hide, and the policy has not learned what to do. The room to spare
		// keeps the queue short, without which Tor does not speed up.
		least = max(least, min(p.waiting+p.last.queued*3/2, int(bulkRate*p.rules.EpochSeconds())))
	}
	return least
}
