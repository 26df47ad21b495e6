package online

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/settings"
)

// FrugalConfig says how FRUGAL-online spends its profiles. A zero field takes the default in its tag.
type FrugalConfig struct {
	Overhead float64 `json:"overhead" default:"0.3" range:">0,10" help:"dummy cells per real cell of the site's mean load"`
	Profile  string  `json:"profile" default:"site" oneof:"site,pooled" help:"site gives each known site its own profile; pooled gives all the same, and needs no label"`
}

// Frugal is FRUGAL-online (Wang et al., NDSS 2026). Each visit draws places for outgoing dummies from a profile of where
// an agent put them in that site's training loads. It delays nothing, and leaves the incoming cells as they are.
type Frugal struct {
	config FrugalConfig
	bySite map[string]*profile
	pooled *profile
}

// profile says where the dummies of some loads went. Slot 0 is before a load's first real cell, and slot j after its jth.
type profile struct {
	// slots lists, in order, those that had any dummies: a Dirichlet parameter cannot be zero. counts says how many.
	slots     []int
	counts    []float64
	meanCells float32 // as precise as in a file
}

// BuildFrugal has agent defend the traces, and makes profiles of where its dummies went. The agent is usually a trained
// frugal.Agent, but any defence will do that only adds outgoing cells. Unmonitored traces count towards the pooled
// profile alone. The overhead is 0.3 until [Frugal.With] changes it.
func BuildFrugal(ctx context.Context, agent defenses.Defense, traces dataset.Set, draw defenses.Draw) (*Frugal, error) {
	observed := make(dataset.Set, len(traces))
	for i, trace := range traces {
		observed[i] = trace.Observed()
	}
	defended, costs, err := defenses.Apply(ctx, agent, observed, draw)
	if err != nil {
		return nil, err
	}
	if costs.MeanDelaySeconds > 0 || slices.ContainsFunc(defended, hasIncomingDummy) {
		return nil, fmt.Errorf("defence %s delays cells or adds incoming ones, which a profile cannot repeat", agent.Name())
	}
	f := &Frugal{bySite: map[string]*profile{}, pooled: profileOf(defended)}
	if f.pooled == nil {
		return nil, errors.New("the agent put no dummy in any trace, so there is nothing to make a profile of")
	}
	for site, loads := range defended.BySite() {
		if p := profileOf(loads); p != nil && site != dataset.Unmonitored {
			f.bySite[site] = p
		}
	}
	return f.With(FrugalConfig{})
}

func hasIncomingDummy(t dataset.Trace) bool {
	for i, dummy := range t.Dummy {
		if dummy && t.Directions[i] == dataset.Incoming {
			return true
		}
	}
	return false
}

// profileOf returns nil for loads without dummies.
func profileOf(defended dataset.Set) *profile {
	var (
		bySlot []float64
		cells  int
	)
	for _, t := range defended {
		cells += defenses.RealCells(t)
		bySlot = append(bySlot, make([]float64, max(t.Len()+1-len(bySlot), 0))...)
		slot := 0
		for _, dummy := range t.Dummy {
			if dummy {
				bySlot[slot]++
			} else {
				slot++
			}
		}
	}
	return newProfile(bySlot, float64(cells)/float64(len(defended)))
}

// newProfile returns nil if no slot has a dummy.
func newProfile(bySlot []float64, meanCells float64) *profile {
	p := &profile{meanCells: float32(meanCells)}
	for slot, count := range bySlot {
		if count > 0 {
			p.slots, p.counts = append(p.slots, slot), append(p.counts, count)
		}
	}
	if p.slots == nil {
		return nil
	}
	return p
}

// width returns the number of slots, up to the last that is used.
func (p *profile) width() int { return p.slots[len(p.slots)-1] + 1 }

// draw divides a budget among the slots: p ~ Dirichlet(counts), then Multinomial(budget, p).
func (p *profile) draw(budget int, rng *rand.Rand) (bySlot []int32) {
	// Gamma draws are a Dirichlet draw but for their sum, which the categorical divides by.
	weights := make([]float64, len(p.counts))
	for i, count := range p.counts {
		weights[i] = distuv.Gamma{Alpha: count, Beta: 1, Src: rng}.Rand()
	}
	place, bySlot := distuv.NewCategorical(weights, rng), make([]int32, p.width())
	for range budget {
		bySlot[p.slots[int(place.Rand())]]++
	}
	return bySlot
}

// Name returns "frugal-online".
func (*Frugal) Name() string { return FrugalKind }

// Traits implements [defenses.Live].
func (f *Frugal) Traits() defenses.Traits {
	return defenses.Traits{Label: f.config.Profile != "pooled", End: true, Untimed: true}
}

// Defend implements [defenses.Defense].
func (f *Frugal) Defend(ctx context.Context, traces dataset.Set, draw defenses.Draw) (dataset.Set, error) {
	return defenses.Simulate(ctx, f, traces, draw)
}

// Config returns the settings in use.
func (f *Frugal) Config() FrugalConfig { return f.config }

// With returns the same profiles with other settings.
func (f *Frugal) With(cfg FrugalConfig) (*Frugal, error) {
	other := *f
	other.config = cfg
	return &other, settings.Resolve(&other.config)
}

// Sites returns the sites that have a profile of their own, sorted.
func (f *Frugal) Sites() []string { return slices.Sorted(maps.Keys(f.bySite)) }

// Client implements [defenses.Live]. Dummies whose slots a short load does not reach are sent when it ends.
func (f *Frugal) Client(site string, rng *rand.Rand) defenses.Machine {
	p := f.bySite[site]
	if p == nil || !f.Traits().Label {
		p = f.pooled
	}
	unspent := int(f.config.Overhead * float64(p.meanCells))
	bySlot := p.draw(unspent, rng)
	return defenses.MachineFunc(func(e defenses.Event) defenses.Action {
		dummies := 0
		switch e.Kind {
		case defenses.Start, defenses.Queued, defenses.Received:
			if len(bySlot) > 0 {
				dummies, bySlot = int(bySlot[0]), bySlot[1:]
			}
		case defenses.Ended:
			dummies, bySlot = unspent, nil
		}
		unspent -= dummies
		return defenses.Action{Send: e.Waiting + dummies}
	})
}

// Bridge implements [defenses.Live].
func (*Frugal) Bridge(*rand.Rand) defenses.Machine { return defenses.Forward{} }
