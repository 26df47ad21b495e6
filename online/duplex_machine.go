package online

import (
	"math"
	"math/rand/v2"

	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/pacing"
)

// pacedEnd is the machine of either end of duplex. It keeps a pacer's slots by the clock, and sets no timer while the
// pacer is asleep.
type pacedEnd struct {
	pacer  pacing.Pacer
	rules  pacing.Rules
	client bool
	choose chooser
	next   int // slot
	// A slot above the policy's levels is sent in parts.
	held, parts int
}

func newPacedEnd(rules pacing.Rules, client bool, choose chooser, rng *rand.Rand) defenses.Machine {
	end := &pacedEnd{pacer: pacing.New(rules, client), rules: rules, client: client, choose: choose}
	if rules.Eager() {
		return newScatterer(end, rng)
	}
	return end
}

func (m *pacedEnd) Step(e defenses.Event) (a defenses.Action) {
	if e.Kind != defenses.Timer && m.pacer.Asleep() {
		m.skipTo(pacing.SlotAt(e.Now, m.client))
	}
	switch e.Kind {
	case defenses.Queued:
		a.Send = m.pacer.Queue(1)
	case defenses.Received, defenses.ReceivedDummy:
		a.Send = m.pacer.Receive(1)
	case defenses.Timer:
		if m.parts == 0 {
			if m.next%m.rules.EpochSlots == 0 && m.pacer.Turn() {
				m.pacer.Choose(m.choose(&m.pacer))
			}
			m.held, m.parts = m.pacer.Slot(), 1
			if m.next++; m.pacer.Level() >= pacing.Levels {
				m.parts = bulkParts
			}
		}
		a.Send = m.held / m.parts
		m.held, m.parts = m.held-a.Send, m.parts-1
	}
	if !m.pacer.Asleep() {
		a.Wake = pacing.SlotTime(m.next, m.client) - float64(m.parts)*pacing.SlotSeconds/bulkParts
	}
	return a
}

// bulkParts splits a bulk transfer's slots. Tor keeps only some 250 cells waiting on a circuit, so its rate is that many a slot.
const bulkParts = 10

// skipTo takes the turns that were slept through. Past the idle limit, one more changes nothing.
func (m *pacedEnd) skipTo(slot int) {
	turnsBefore := func(slot int) int { return (slot + m.rules.EpochSlots - 1) / m.rules.EpochSlots }
	for range min(turnsBefore(slot)-turnsBefore(m.next), int(pacing.IdleLimit/m.rules.EpochSeconds())+1) {
		m.pacer.Turn()
	}
	m.next = max(m.next, slot)
}

// scatterer sends an end's dummies in bursts at random times. Among real cells that are not delayed, dummies that kept
// to the slots would stand out.
type scatterer struct {
	end           *pacedEnd
	rng           *rand.Rand
	meanGap       float64
	held          int
	slot, release float64 // when the end's timer is due, and when the held dummies are; or +Inf
}

func newScatterer(end *pacedEnd, rng *rand.Rand) *scatterer {
	const shortestGap, longestGap = 0.01, 0.15
	never := math.Inf(1)
	return &scatterer{end: end, rng: rng, meanGap: shortestGap * math.Pow(longestGap/shortestGap, rng.Float64()), slot: never, release: never}
}

func (m *scatterer) Step(e defenses.Event) defenses.Action {
	send := e.Waiting
	if e.Kind == defenses.Timer && m.release < m.slot {
		send, m.held, m.release = m.held, 0, math.Inf(1)
	} else {
		a := m.end.Step(e)
		if m.held, m.slot = m.held+a.Send-e.Waiting, a.Wake; a.Wake == 0 {
			m.slot = math.Inf(1)
		}
	}
	if m.held > 0 && math.IsInf(m.release, 1) {
		m.release = e.Now + m.meanGap*m.rng.ExpFloat64()
	}
	return defenses.Action{Send: send, Wake: min(m.slot, m.release)}
}
