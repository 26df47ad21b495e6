package online

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/numeric"
	"github.com/frugal-wf/frugal/internal/settings"
)

// SurakavConfig says how Surakav's regulator sends. A zero field takes the paper's value, which is in its tag.
type SurakavConfig struct {
	Delta  *float64 `json:"delta" default:"0.4" range:"0,1" help:"δ: the share by which a burst may differ from the generator's; 0.4 is the heavy preset and 0.6 the light"`
	MaxGap float64  `json:"max_gap" default:"0.1" range:"0.001,10" help:"ρ: the most seconds between two of the client's bursts"`
	Skip   *float64 `json:"skip" range:"0,1" help:"q: the chance that a bridge with nothing to send skips its reply (default: drawn uniformly for each load)"`
}

func (cfg SurakavConfig) clone() SurakavConfig {
	for _, field := range []**float64{&cfg.Delta, &cfg.Skip} {
		if *field != nil {
			*field = new(**field)
		}
	}
	return cfg
}

// Surakav (Gong et al., IEEE S&P 2022) sends a load in the bursts of other loads, which a [Generator] makes up.
// Its authors withdrew their simulator as misleading, so its simulated results count as approximate.
type Surakav struct {
	config    SurakavConfig
	generator Generator
	gaps      gapDensity
}

// NewSurakav makes the defence of a generator, which it keeps, and of a sample of the seconds between outgoing bursts.
func NewSurakav(generator Generator, gaps []float64, cfg SurakavConfig) (*Surakav, error) {
	if err := generator.check(); err != nil {
		return nil, err
	}
	density, err := newGapDensity(gaps)
	if err != nil {
		return nil, err
	}
	return (&Surakav{generator: generator, gaps: density}).With(cfg)
}

// Name returns "surakav".
func (*Surakav) Name() string { return SurakavKind }

// Traits implements [defenses.Live].
func (*Surakav) Traits() defenses.Traits { return defenses.Traits{End: true, Approximate: true} }

// Defend implements [defenses.Defense].
func (s *Surakav) Defend(ctx context.Context, traces dataset.Set, draw defenses.Draw) (dataset.Set, error) {
	return defenses.Simulate(ctx, s, traces, draw)
}

// Config returns the settings in use.
func (s *Surakav) Config() SurakavConfig { return s.config.clone() }

// With returns the same generator with other settings.
func (s *Surakav) With(cfg SurakavConfig) (*Surakav, error) {
	other := *s
	other.config = cfg.clone()
	return &other, settings.Resolve(&other.config)
}

// burst returns how many cells to send in place of a generated burst, when so many are waiting.
func (s *Surakav) burst(generated, waiting int) int {
	scaled := func(factor float64) int { return max(int(math.Round(factor*float64(generated))), 1) }
	return min(max(waiting, scaled(1-*s.config.Delta)), scaled(1+*s.config.Delta))
}

// Client implements [defenses.Live]. It sends a burst after each gap, whether or not the bridge has replied, and the
// burst's note gives the size of the reply.
func (s *Surakav) Client(_ string, rng *rand.Rand) defenses.Machine {
	var (
		scratch = scratchFor(s.generator.Layers)
		load    = make([]Exchange, 0, s.generator.Scale.Exchanges)
		next    int
		wake    float64
	)
	return defenses.MachineFunc(func(e defenses.Event) (a defenses.Action) {
		switch e.Kind {
		case defenses.Start:
			wake = math.SmallestNonzeroFloat64 // at once, but after the cells that began the load are queued
		case defenses.Timer:
			if next == len(load) {
				load, next = s.generator.generate(load[:0], rng.IntN(s.generator.classes()), scratch, rng), 0
			}
			a.Send, a.Note = s.burst(load[next].Out, e.Waiting), uint32(load[next].In)
			next++
			wake = e.Now + min(s.gaps.draw(rng), s.config.MaxGap)
		case defenses.Ended:
			wake = 0
		}
		a.Wake = wake
		return a
	})
}

// Bridge implements [defenses.Live]. It sends only in reply to a note.
func (s *Surakav) Bridge(rng *rand.Rand) defenses.Machine {
	skip := rng.Float64()
	if s.config.Skip != nil {
		skip = *s.config.Skip
	}
	return defenses.MachineFunc(func(e defenses.Event) defenses.Action {
		if e.Note == 0 || e.Waiting == 0 && rng.Float64() < skip {
			return defenses.Action{}
		}
		return defenses.Action{Send: s.burst(int(min(e.Note, uint32(s.generator.Scale.Largest.In))), e.Waiting)}
	})
}

// gapDensity is a Gaussian kernel density of the base-10 logarithm of the gaps.
type gapDensity struct {
	points    []float32
	bandwidth float64
}

func newGapDensity(gaps []float64) (gapDensity, error) {
	logs := make([]float64, len(gaps))
	for i, gap := range gaps {
		logs[i] = math.Log10(gap)
	}
	if len(logs) == 0 || !numeric.Finite(logs...) {
		return gapDensity{}, errors.New("the regulator needs gaps between bursts, all finite and above 0")
	}
	slices.Sort(logs)
	// Evenly spaced quantiles stand for a large sample.
	const maxPoints = 4096
	d := gapDensity{points: make([]float32, min(len(logs), maxPoints))}
	for i := range d.points {
		d.points[i] = float32(logs[(2*i+1)*len(logs)/(2*len(d.points))])
	}
	d.bandwidth = 1.06 * stat.PopStdDev(logs, nil) * math.Pow(float64(len(logs)), -0.2) // Silverman's rule
	return d, nil
}

func (d gapDensity) draw(rng *rand.Rand) float64 {
	// Shorter gaps would have an idle client send as fast as it can.
	const shortest = 1e-3
	return max(math.Exp(math.Ln10*(float64(d.points[rng.IntN(len(d.points))])+d.bandwidth*rng.NormFloat64())), shortest)
}
