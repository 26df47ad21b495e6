package defenses

import (
	"fmt"
	"math"
	"math/rand/v2"
)

// maxBudget bounds the dummies that a setting may grant one load. It is over ten times any published value.
const maxBudget = 50_000

// front is FRONT (Gong and Wang, USENIX Security 2020): each end sends a random number of dummies, most of them early.
type front struct {
	most                 int     // N
	minWindow, maxWindow float64 // seconds
}

func buildFront(p *Params) (Defense, error) {
	most := map[string]int{"t1": 1700, "t2": 2500}[p.Choice("preset", "t1", "t2")]
	f := front{
		most:      p.IntIn("n", most, 1, maxBudget),
		minWindow: p.FloatIn("wmin", 1, 0.001, 600),
		maxWindow: p.FloatIn("wmax", 14, 0.001, 600),
	}
	p.Knob("n")
	if f.minWindow > f.maxWindow {
		return nil, fmt.Errorf("wmin (%v) must not be above wmax (%v)", f.minWindow, f.maxWindow)
	}
	return NewLive("front", Traits{End: true},
		func(_ string, rng *rand.Rand) Machine { return f.machine(Start, rng) },
		func(rng *rand.Rand) Machine { return f.machine(Queued, rng) }), nil
}

type frontMachine struct {
	rng      *rand.Rand
	opensAt  EventKind // the first event of this kind opens the window
	open     bool
	origin   float64
	window   float64
	left     int // dummies not yet scheduled
	exponent float64
	next     float64
}

func (f front) machine(opensAt EventKind, rng *rand.Rand) Machine {
	return &frontMachine{rng: rng, opensAt: opensAt, left: 1 + rng.IntN(f.most), window: f.minWindow + rng.Float64()*(f.maxWindow-f.minWindow)}
}

func (m *frontMachine) Step(e Event) Action {
	send := e.Waiting
	switch {
	case e.Kind == Ended:
		m.open, m.next = true, 0
	case e.Kind == Timer:
		send++
		m.scheduleDummy()
	case e.Kind == m.opensAt && !m.open:
		m.open, m.origin = true, e.Now
		m.scheduleDummy()
	}
	return Action{Send: send, Wake: m.next}
}

// scheduleDummy draws the Rayleigh times w·√(2E) in rising order, so that they need no storing or sorting:
// the least of k exponential draws E is itself exponential, with mean 1/k, and the rest start afresh from there.
func (m *frontMachine) scheduleDummy() {
	if m.left == 0 {
		m.next = 0
		return
	}
	m.exponent += m.rng.ExpFloat64() / float64(m.left)
	m.left--
	m.next = m.origin + m.window*math.Sqrt(2*m.exponent)
}
