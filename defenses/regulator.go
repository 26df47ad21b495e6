package defenses

import (
	"math"
	"math/rand/v2"
	"slices"
)

// regulator is RegulaTor (Holland and Hopper, PETS 2022): the bridge sends in surges whose rate decays, and the client
// follows what it receives.
type regulator struct {
	rate      float64 // R: cells a second at the start of a surge
	decay     float64 // D: what is left of the rate after a second
	threshold float64 // T: a new surge starts once this many seconds' worth of cells wait
	budget    int     // N: the bridge's dummies are drawn below this
	ratio     float64 // U: cells received for each one that the client sends
	maxWait   float64 // C: seconds that an outgoing cell waits at most
}

var regulatorPresets = map[string]regulator{
	"heavy": {rate: 277, decay: 0.94, threshold: 3.55, budget: 3550, ratio: 3.95, maxWait: 1.77},
	"light": {rate: 260, decay: 0.86, threshold: 3.75, budget: 2080, ratio: 4.02, maxWait: 2.08},
}

// Until the circuit is built both ends keep a fixed pace, which is that of the authors' simulator.
const (
	warmUpCells          = 10 // real and incoming
	bridgeWarmUpInterval = 0.1
	clientWarmUpInterval = 0.2
)

func buildRegulator(p *Params) (Defense, error) {
	preset := regulatorPresets[p.Choice("preset", "heavy", "light")]
	r := regulator{
		rate:      p.FloatIn("r", preset.rate, 1, 10_000),
		decay:     p.FloatIn("d", preset.decay, 0.01, 1),
		threshold: p.FloatIn("t", preset.threshold, 0, 1000),
		budget:    p.IntIn("n", preset.budget, 1, maxBudget),
		ratio:     p.FloatIn("u", preset.ratio, 1, 1000),
		maxWait:   p.FloatIn("c", preset.maxWait, 0, 600),
	}
	p.Knob("n")
	return NewLive("regulator", Traits{End: true},
		func(string, *rand.Rand) Machine { return &regulatorClient{regulator: r, pace: clientWarmUpInterval} },
		func(rng *rand.Rand) Machine {
			return &regulatorBridge{regulator: r, logDecay: math.Log(r.decay), dummies: rng.IntN(r.budget), next: bridgeWarmUpInterval}
		}), nil
}

type regulatorBridge struct {
	regulator
	logDecay        float64
	queued, dummies int
	surge, next     float64
}

func (m *regulatorBridge) Step(e Event) Action {
	send := 0
	switch e.Kind {
	case Queued:
		if m.queued++; m.queued == warmUpCells {
			m.surge, m.next = e.Now, e.Now
			send = m.slot(e.Waiting)
		}
	case Timer:
		send = m.slot(e.Waiting)
	case Ended:
		m.next = 0
	}
	return Action{Send: send, Wake: m.next}
}

// slot schedules the slot after the one that is due, and returns the cells that this one carries.
func (m *regulatorBridge) slot(waiting int) int {
	if m.queued < warmUpCells {
		m.next += bridgeWarmUpInterval
		return 1
	}
	rate := max(1, m.rate*math.Exp(m.logDecay*(m.next-m.surge)))
	if float64(waiting) > m.threshold*rate {
		m.surge = m.next
	}
	m.next += 1 / rate
	if waiting == 0 {
		if m.dummies == 0 {
			return 0
		}
		m.dummies--
	}
	return 1
}

type regulatorClient struct {
	regulator
	received  int     // real cells
	credit    float64 // cells received and not yet answered
	pace      float64 // the next slot of the warm-up; never once that is over
	deadlines []float64
	gone      int // how many of the deadlines are of cells that have left
	ended     bool
}

func (m *regulatorClient) Step(e Event) Action {
	send := 0
	switch e.Kind {
	case Queued:
		m.deadlines = append(m.deadlines, e.Now+m.maxWait)
	case Received, ReceivedDummy:
		send = m.answer(e.Kind)
	case Timer:
		if e.Now >= m.pace {
			send, m.pace = 1, m.pace+clientWarmUpInterval
		}
	case Ended:
		m.ended = true
	}
	if m.ended {
		return Action{}
	}
	waiting := m.deadlines[m.gone:]
	for send < len(waiting) && waiting[send] <= e.Now {
		send++
	}
	wake := m.pace
	if send < len(waiting) {
		wake = min(wake, waiting[send])
	}
	if m.gone += min(send, len(waiting)); 2*m.gone > len(m.deadlines) {
		m.deadlines, m.gone = slices.Delete(m.deadlines, 0, m.gone), 0
	}
	return Action{Send: send, Wake: wake}
}

// answer returns the cells to send for one received.
func (m *regulatorClient) answer(kind EventKind) int {
	if m.received < warmUpCells {
		if kind == Received {
			m.received++
		}
		if m.received == warmUpCells {
			m.pace = never
		}
		return 0
	}
	if m.credit++; m.credit < m.ratio {
		return 0
	}
	m.credit -= m.ratio
	return 1
}
