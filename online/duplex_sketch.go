package online

import (
	"math"
	"math/rand/v2"

	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/pacing"
)

// buildSketch makes duplex's control: the same machines, with rates chosen by a rule of thumb that has learned nothing.
func buildSketch(p *defenses.Params) (defenses.Defense, error) {
	gain := p.FloatIn("gain", 1, 0.1, 10)
	p.Knob("gain")
	noise, idle := p.FloatIn("noise", 0.3, 0, 2), p.FloatIn("idle", 4, 1, pacing.IdleLimit)
	rules, err := (&DuplexRules{Follow: new(1.0 / 9)}).resolve()
	client := func(_ string, rng *rand.Rand) defenses.Machine {
		return newPacedEnd(rules, true, func(p *pacing.Pacer) int {
			if p.Waiting() == 0 && !p.Hears() {
				return 0
			}
			return 1
		}, rng)
	}
	bridge := func(rng *rand.Rand) defenses.Machine {
		loadGain, patience, hold := gain*math.Exp(noise*rng.NormFloat64()), idle*(0.5+rng.Float64()), 0
		return newPacedEnd(rules, false, func(p *pacing.Pacer) int {
			if p.Waiting() == 0 && p.Idle() >= patience {
				return 0
			}
			if hold--; hold > 0 {
				return p.Level()
			}
			const longestHold = 3 // epochs
			hold = 1 + rng.IntN(longestHold)
			rate := p.Demand(loadGain) * math.Exp(noise*rng.NormFloat64())
			return min(max(int(math.Round(pacing.LevelOf(rate))), 1), pacing.Levels-1)
		}, rng)
	}
	return defenses.NewLive(sketchName, defenses.Traits{}, client, bridge), err
}

const sketchName = "duplex-sketch"
