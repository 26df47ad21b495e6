package duplex

import (
	"github.com/frugal-wf/frugal/internal/pacing"
)

// The kinds of cost. Each has a budget and a price.
const (
	bandwidth = iota // dummies
	delay            // seconds, summed over cells
	overtime         // seconds by which the load ends later
	slowdown         // the same, where delays propagate
	costKinds
)

type costs [costKinds]float64

func (c *costs) add(other costs) {
	for kind := range c {
		c[kind] += other[kind]
	}
}

func (c costs) at(prices costs) (total float64) {
	for kind := range c {
		total += c[kind] * prices[kind]
	}
	return total
}

// side is one end of an episode.
type side struct {
	pacer pacing.Pacer
	runs  []run
	// fed runs have been queued. late has, for each that has also left, by how many ticks.
	fed, cells int
	late       []int
	// shift is the delay that has been passed on to this end, in ticks.
	shift int
	// sent has the cells of each epoch, but for those that follow the other end's.
	sent []int
}

// episode is one defended load.
type episode struct {
	*script
	rules pacing.Rules
	sides [ends]side
	tick  int
	// heard is how many of the bridge's cells of this epoch the client knows of.
	heard int
	// charged is the ticks by which the load is known to end later.
	charged int
	// spent has each epoch's costs, by the end whose choices bear on them most.
	spent [][ends]costs
	// reward is what the classifier made of the load, for each end's choices.
	reward [ends]float64
}

func (e *episode) start(s *script, rules pacing.Rules) {
	*e = episode{script: s, rules: rules, sides: e.sides, spent: e.spent[:0]}
	for end, old := range e.sides {
		e.sides[end] = side{pacer: pacing.New(rules, end == client), runs: s.runs[end], late: old.late[:0], sent: old.sent[:0]}
	}
}

func (e *episode) epoch() int { return len(e.spent) - 1 }

func (s *side) finished() bool { return len(s.late) == len(s.runs) }

// over also cuts short a load that propagation has drawn out beyond any budget.
func (e *episode) over() bool {
	const mostOvertime = int(longestLoad / tickSeconds)
	c, b := &e.sides[client], &e.sides[bridge]
	return c.finished() && b.finished() && c.pacer.Asleep() && b.pacer.Asleep() || e.tick > e.last+mostOvertime
}

// reachTurn plays up to an end's next turn, and reports whether it has a level to choose. The ends alternate.
func (e *episode) reachTurn(end int) bool {
	if end == client {
		e.spent, e.heard = append(e.spent, [ends]costs{}), 0
		for end := range e.sides {
			e.sides[end].sent = append(e.sides[end].sent, 0)
		}
	} else {
		e.send()
	}
	e.feed()
	return e.sides[end].pacer.Turn()
}

// finishEpoch plays what follows the bridge's turn.
func (e *episode) finishEpoch() {
	for e.send(); e.tick < len(e.spent)*ends*e.rules.EpochSlots; e.send() {
		e.feed()
	}
}

// feed queues the cells that are ready by this tick.
func (e *episode) feed() {
	for end := range e.sides {
		s, other := &e.sides[end], &e.sides[1-end]
		for ; s.fed < len(s.runs); s.fed++ {
			r := s.runs[s.fed]
			if r.tick+s.shift > e.tick || r.needs > len(other.late) {
				break
			}
			if r.needs > 0 {
				if s.shift = max(s.shift, other.late[r.needs-1]); r.tick+s.shift > e.tick {
					break
				}
			}
			s.sent[e.epoch()] += s.pacer.Queue(r.through - s.cells)
			s.cells = r.through
		}
	}
}

// send plays the slot of this tick, and moves on to the next.
func (e *episode) send() {
	end, spent := e.tick%ends, &e.spent[e.epoch()]
	s := &e.sides[end]
	waiting := s.pacer.Waiting()
	cells := s.pacer.Slot()
	s.sent[e.epoch()] += cells
	if end == bridge {
		// Cells that follow the bridge's are its doing, and so are the real ones among them.
		spent[bridge][bandwidth] += float64(max(cells-waiting, 0) + e.sides[client].pacer.Receive(s.sent[e.epoch()]-e.heard))
		e.heard = s.sent[e.epoch()]
	} else {
		spent[client][bandwidth] += float64(cells)
	}
	for end := range e.sides {
		s := &e.sides[end]
		for left := s.cells - s.pacer.Waiting(); len(s.late) < s.fed && s.runs[len(s.late)].through <= left; {
			s.late = append(s.late, e.tick-s.runs[len(s.late)].tick)
		}
		spent[end][delay] += float64(s.pacer.Waiting()) * tickSeconds
	}
	e.tick++
	if c, b := &e.sides[client], &e.sides[bridge]; !c.finished() || !b.finished() {
		// A delay that has been passed on is never made up, so it is charged at once, to the choice that caused it.
		if behind := max(e.tick-e.last, c.shift, b.shift); behind > e.charged {
			spent[client][e.timeCost()] += float64(behind-e.charged) * tickSeconds
			e.charged = behind
		}
	}
}

func (e *episode) timeCost() int {
	if e.propagate {
		return slowdown
	}
	return overtime
}

// total returns the costs as the simulator counts them.
func (e *episode) total() (total costs) {
	for _, epoch := range e.spent {
		total.add(epoch[client])
		total.add(epoch[bridge])
	}
	if !e.rules.Eager() {
		// The client was charged for its real cells too. The mean cell has waited half a tick before the first.
		total[bandwidth] -= float64(e.sides[client].cells)
		total[delay] += float64(e.cells) * tickSeconds / 2
	}
	return total
}

// returns appends, for each epoch, the reward less the price of all costs that an end's choice then can still change.
func (e *episode) returns(returns []float64, end int, prices costs) []float64 {
	returns = append(returns, make([]float64, len(e.spent))...)
	sum := e.reward[end]
	if e.propagate {
		prices[delay] = 0 // the slowdown stands for it
	}
	for epoch := e.epoch(); epoch >= 0; epoch-- {
		if sum -= e.spent[epoch][client].at(prices); end == bridge || e.propagate {
			sum -= e.spent[epoch][bridge].at(prices)
		}
		returns[epoch] = sum
	}
	return returns
}
