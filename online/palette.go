package online

import (
	"context"
	"math"
	"math/rand/v2"

	"gonum.org/v1/gonum/floats"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/settings"
)

// PaletteConfig says how a trained Palette sends. A zero field takes the paper's value, which is in its tag.
type PaletteConfig struct {
	SlotShare  float64 `json:"slot_share" default:"0.16" range:"0.001,1" help:"α: the share of its set's activity that a load's slots cover"`
	PauseEvery int     `json:"pause_every" default:"20" range:"1,1000" help:"B: slots between the points at which an idle end stops padding"`
	Lookahead  int     `json:"lookahead" default:"45" range:"1,1000" help:"U: a queue is sent early once it would fill the next 0 to U − 1 slots"`
}

// Palette (Shen et al., IEEE S&P 2024) sends every site of an anonymity set to one pattern of cells per time slot.
// The client tells the bridge the set, never the site. An unknown site takes a random set.
type Palette struct {
	config   PaletteConfig
	training PaletteTraining
	setOf    map[string]int
	patterns []pattern
}

// Name returns "palette".
func (*Palette) Name() string { return PaletteKind }

// Traits implements [defenses.Live].
func (*Palette) Traits() defenses.Traits { return defenses.Traits{Label: true} }

// Defend implements [defenses.Defense].
func (p *Palette) Defend(ctx context.Context, traces dataset.Set, draw defenses.Draw) (dataset.Set, error) {
	return defenses.Simulate(ctx, p, traces, draw)
}

// Config returns the settings in use.
func (p *Palette) Config() PaletteConfig { return p.config }

// With returns the same sets and patterns with other settings.
func (p *Palette) With(cfg PaletteConfig) (*Palette, error) {
	other := *p
	other.config = cfg
	return &other, settings.Resolve(&other.config)
}

// Sets returns the sites of each anonymity set.
func (p *Palette) Sets() [][]string {
	sets := make([][]string, len(p.patterns))
	for _, site := range p.sites() {
		sets[p.setOf[site]] = append(sets[p.setOf[site]], site)
	}
	return sets
}

// Client implements [defenses.Live].
func (p *Palette) Client(site string, rng *rand.Rand) defenses.Machine {
	set, known := p.setOf[site]
	if !known {
		set = rng.IntN(len(p.patterns))
	}
	return &paletteEnd{palette: p, direction: dataset.Outgoing, set: set, rng: rng}
}

// Bridge implements [defenses.Live].
func (p *Palette) Bridge(rng *rand.Rand) defenses.Machine {
	return &paletteEnd{palette: p, direction: dataset.Incoming, rng: rng}
}

// From the authors' code.
const (
	jitterSeconds = 0.03
	earlyOutgoing = 10
	earlyIncoming = 30
)

// paletteEnd regulates one direction. When a slot ends it decides how many cells the slot sends; they then leave one
// by one, while the next slot fills.
type paletteEnd struct {
	palette   *Palette
	direction dataset.Direction
	set       int
	rng       *rand.Rand

	sizes     []float64
	chosen    [paletteSlots]bool
	lookahead int

	slot           int // the one that is filling
	running, begun bool

	leaving     int     // cells of the last slot that have yet to leave
	from, until float64 // the span that they leave in
	exponential float64 // the draw behind departure
	departure   float64 // of the next of them
}

func slotEnd(slot int) float64 { return float64(slot+1) * slotSeconds }

func (m *paletteEnd) Step(e defenses.Event) (a defenses.Action) {
	switch e.Kind {
	case defenses.Start:
		return m.start(e.Note)
	case defenses.Queued:
		if !m.running {
			m.running, m.slot = true, max(m.slot, int(e.Now/slotSeconds))
		}
	case defenses.Timer:
		for m.leaving > 0 && m.departure <= e.Now {
			a.Send++
			m.leaving--
			m.drawDeparture()
		}
		if m.running && slotEnd(m.slot) <= e.Now {
			m.closeSlot(max(e.Waiting-a.Send, 0))
		}
	}
	if m.leaving > 0 {
		a.Wake = m.departure
	} else if m.running {
		a.Wake = slotEnd(m.slot)
	}
	return a
}

func (m *paletteEnd) start(note uint32) (a defenses.Action) {
	patterns := m.palette.patterns
	switch {
	case m.direction == dataset.Outgoing:
		a.Note = uint32(m.set) + 1
	case note >= 1 && note <= uint32(len(patterns)):
		m.set = int(note) - 1
	default:
		m.set = m.rng.IntN(len(patterns))
	}
	m.sizes, m.lookahead = patterns[m.set].cells.row(m.direction), m.rng.IntN(m.palette.config.Lookahead)

	activity := patterns[m.set].activity.row(m.direction)
	for wanted, left := m.palette.config.SlotShare*floats.Sum(activity), paletteSlots; wanted > 0 && left > 0; {
		if slot := m.rng.IntN(paletteSlots); !m.chosen[slot] {
			m.chosen[slot], wanted, left = true, wanted-activity[slot], left-1
		}
	}
	return a
}

// closeSlot decides what the slot sends. The pattern repeats, so a load that outlasts it stays defended.
func (m *paletteEnd) closeSlot(queue int) {
	place := m.slot % paletteSlots
	size := int(m.sizes[place])
	m.leaving = 0
	if m.chosen[place] {
		m.leaving = size
	}
	switch {
	case queue == 0:
		m.running = m.slot == 0 || m.slot%m.palette.config.PauseEvery != 0
	case !m.begun || place == paletteSlots-1:
		m.leaving = max(m.leaving, queue)
	case m.fillsLookahead(queue) && m.direction == dataset.Outgoing:
		m.leaving = max(min(queue, earlyOutgoing), size)
	case m.fillsLookahead(queue):
		m.leaving = max(min(queue, earlyIncoming), size)
	}
	m.begun, m.exponential, m.from, m.until = true, 0, slotEnd(m.slot), slotEnd(m.slot+1)
	m.slot++
	m.drawDeparture()
}

func (m *paletteEnd) fillsLookahead(queue int) bool {
	for i := 0; i < m.lookahead && queue >= 0; i++ {
		queue -= int(m.sizes[(m.slot+i)%paletteSlots])
	}
	return queue >= 0
}

// drawDeparture draws the least of the remaining cells' Rayleigh delays, which spares drawing them all and sorting.
// A Rayleigh value is σ·√(2E) for an exponential E, and the least of n exponentials is one of them divided by n.
func (m *paletteEnd) drawDeparture() {
	if m.leaving > 0 {
		m.exponential += m.rng.ExpFloat64() / float64(m.leaving)
		m.departure = min(m.from+jitterSeconds*math.Sqrt(2*m.exponential), m.until)
	}
}
