package defenses

import (
	"math"
	"math/bits"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"
)

const (
	csBuFLOFirstInterval = 0.2 // seconds, as in Cherubin's simulator
	csBuFLOMaxInterval   = 8   // likewise
	csBuFLOQuietTime     = 2   // seconds without data after which an end may stop, from the paper
)

// buildCSBuFLO makes CS-BuFLO (Cai, Nithyanand and Johnson, WPES 2014): each end sends at random intervals around a
// mean that adapts ever more rarely, and pads to a multiple of a power of two.
func buildCSBuFLO(p *Params) (Defense, error) {
	minInterval := p.FloatIn("interval", 0.0625, 0.0001, csBuFLOFirstInterval)
	machine := func(rng *rand.Rand) Machine {
		return &csBuFLOMachine{rng: rng, minInterval: minInterval, interval: csBuFLOFirstInterval}
	}
	return NewLive("cs-buflo", Traits{End: true}, func(_ string, rng *rand.Rand) Machine { return machine(rng) }, machine), nil
}

type csBuFLOMachine struct {
	rng                   *rand.Rand
	minInterval, interval float64 // ρ
	real, total           uint    // cells queued, and those plus the dummies sent
	gaps                  []float64
	lastReal              float64 // when a real cell last left; 0 if a cell has come from the other end since
	lastQueued            float64
	next                  float64 // 0 while stopped
	ended                 bool
}

func (m *csBuFLOMachine) Step(e Event) Action {
	send, from := 0, e.Now
	switch e.Kind {
	case Queued:
		m.real++
		m.lastQueued = e.Now
		m.count()
	case Received, ReceivedDummy:
		m.lastReal = 0
		return Action{Wake: m.next}
	case Timer:
		send, from, m.next = 1, m.next, 0
		m.record(from, e.Waiting > 0)
	case Ended:
		m.ended = true
	}
	if idle := m.ended || e.Now > m.lastQueued+csBuFLOQuietTime; idle && e.Waiting <= send && m.padded() {
		m.next = 0
	} else if m.next == 0 {
		m.next = from + 2*m.interval*(1-m.rng.Float64())
	}
	return Action{Send: send, Wake: m.next}
}

// record notes the cell that leaves now.
func (m *csBuFLOMachine) record(now float64, real bool) {
	if !real {
		m.count()
		return
	}
	if m.lastReal > 0 {
		m.gaps = append(m.gaps, now-m.lastReal)
	}
	m.lastReal = now
}

// count adds a cell to the total. At each power of two the interval becomes the median gap, rounded down to 2^k ms.
func (m *csBuFLOMachine) count() {
	if m.total++; bits.OnesCount(m.total) > 1 {
		return
	}
	if len(m.gaps) > 0 {
		slices.Sort(m.gaps)
		milliseconds := 1000 * stat.Quantile(0.5, stat.Empirical, m.gaps, nil)
		m.interval = min(max(math.Exp2(math.Floor(math.Log2(milliseconds)))/1000, m.minInterval), csBuFLOMaxInterval)
	}
	m.gaps, m.lastReal = m.gaps[:0], 0
}

// padded reports whether the total is a multiple of the real cells rounded up to a power of two.
func (m *csBuFLOMachine) padded() bool {
	return m.total > 0 && m.total%(1<<bits.Len(max(m.real, 1)-1)) == 0
}
