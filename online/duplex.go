package online

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/pacing"
	"github.com/frugal-wf/frugal/internal/settings"
)

// DuplexRules are the limits within which a duplex policy is trained and runs. A zero field takes the default in its tag.
type DuplexRules struct {
	Epoch   float64  `json:"epoch" default:"1" range:"0.25,2" help:"seconds from one choice of rate to the next, a multiple of 0.05"`
	MaxWait *float64 `json:"max_wait" default:"8" range:"0,60" help:"seconds that a cell waits at most: two epochs or more, or 0 to delay nothing"`
	Follow  *float64 `json:"follow" default:"0.08" range:"0,1" help:"cells that the client sends for each that it receives, on top of its own rate"`
}

func (r *DuplexRules) resolve() (pacing.Rules, error) {
	if err := settings.Resolve(r); err != nil {
		return pacing.Rules{}, err
	}
	return pacing.NewRules(r.Epoch, *r.MaxWait, *r.Follow)
}

// DuplexPolicy is a network for each end, with ReLU after each layer but the last. Package frugal/duplex trains one.
type DuplexPolicy struct {
	DuplexRules
	Client []Layer `json:"-"`
	Bridge []Layer `json:"-"`
	// Training records the settings that made the policy. It is saved, and has no effect.
	Training json.RawMessage `json:"training,omitempty"`
}

// Duplex sends both directions at rates that a learned policy draws anew in each epoch. It is told neither the site nor
// the end of the load.
type Duplex struct {
	policy DuplexPolicy
	rules  pacing.Rules
}

// NewDuplex makes the defence of a policy, which it keeps.
func NewDuplex(policy DuplexPolicy) (*Duplex, error) {
	rules, err := policy.resolve()
	err = errors.Join(err, checkPolicyNetwork("client", policy.Client), checkPolicyNetwork("bridge", policy.Bridge))
	if err != nil {
		return nil, err
	}
	return &Duplex{policy, rules}, nil
}

func checkPolicyNetwork(end string, layers []Layer) error {
	inputs, err := checkLayers(layers, pacing.Outputs)
	if err != nil {
		return fmt.Errorf("the %s's %w", end, err)
	}
	if inputs != pacing.Features {
		return fmt.Errorf("the %s's network does not take the %d features of a turn", end, pacing.Features)
	}
	return nil
}

// Name returns "duplex".
func (*Duplex) Name() string { return DuplexKind }

// Traits implements [defenses.Live].
func (*Duplex) Traits() defenses.Traits { return defenses.Traits{} }

// Defend implements [defenses.Defense].
func (d *Duplex) Defend(ctx context.Context, traces dataset.Set, draw defenses.Draw) (dataset.Set, error) {
	return defenses.Simulate(ctx, d, traces, draw)
}

// MaxWait returns the seconds that no cell waits longer than.
func (d *Duplex) MaxWait() float64 { return float64(d.rules.WaitEpochs) * d.rules.EpochSeconds() }

// Digest identifies the rules and the weights. A preset's name does not, since a release may train it anew.
func (d *Duplex) Digest() [sha256.Size]byte {
	return sha256.Sum256(fmt.Append(nil, d.rules, d.policy.Client, d.policy.Bridge))
}

// Client implements [defenses.Live].
func (d *Duplex) Client(_ string, rng *rand.Rand) defenses.Machine {
	return newPacedEnd(d.rules, true, chooseBy(d.policy.Client, rng), rng)
}

// Bridge implements [defenses.Live].
func (d *Duplex) Bridge(rng *rand.Rand) defenses.Machine {
	return newPacedEnd(d.rules, false, chooseBy(d.policy.Bridge, rng), rng)
}

// chooser returns the level that an end wants for the coming epoch.
type chooser func(p *pacing.Pacer) int

func chooseBy(network []Layer, rng *rand.Rand) chooser {
	scratch := scratchFor(network)
	return func(p *pacing.Pacer) int {
		p.Observe(scratch[:pacing.Features])
		x, outputs, floor := applyHidden(network, scratch)
		network[len(network)-1].apply(outputs, x, floor)
		choice := p.Weigh(outputs)
		return choice.Draw(rng.Float32())
	}
}
