// Command owndefense adds a live defence to the catalogue, checks it, and uses it by name.
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/defenses/defensetest"
)

// buildBatches makes a defence whose ends hold their cells for a moment, then send them with some dummies.
func buildBatches(p *defenses.Params) (defenses.Defense, error) {
	hold, most := p.FloatIn("hold", 0.2, 0.001, 10), p.IntIn("most", 20, 1, 1000)
	p.Knob("most") // so that a spec may give overhead= instead
	machine := func(rng *rand.Rand) defenses.Machine {
		var wake float64
		return defenses.MachineFunc(func(e defenses.Event) defenses.Action {
			switch {
			case e.Kind == defenses.Queued && wake == 0:
				wake = e.Now + hold
			case e.Kind == defenses.Timer:
				wake = 0
				return defenses.Action{Send: e.Waiting + rng.IntN(most+1)}
			}
			return defenses.Action{Wake: wake}
		})
	}
	client := func(_ string, rng *rand.Rand) defenses.Machine { return machine(rng) }
	return defenses.NewLive("batches", defenses.Traits{}, client, machine), nil
}

func main() {
	ctx := context.Background()
	catalogue := defenses.Builtin()
	catalogue.Add("batches", buildBatches)
	asked, err := catalogue.Open("batches:hold=0.1,overhead=0.5")
	exitOn(err)

	parts, err := dataset.Synthetic(dataset.SyntheticConfig{}).Split(1, 0.8, 0.2)
	exitOn(err)
	training, unseen := parts[0], parts[1]
	defense, spec, err := defenses.Fit(ctx, asked, training, defenses.Draw{Seed: 1})
	exitOn(err)
	exitOn(defensetest.Check(ctx, defense, defensetest.Config{}))

	for _, link := range []defenses.Link{{}, {Propagate: true, Latency: defenses.TorLatency}} {
		_, costs, err := defenses.Apply(ctx, defense, unseen, defenses.Draw{Seed: 1, Link: link})
		exitOn(err)
		fmt.Printf("%s, propagate %v: bandwidth %.0f %%, time %.0f %%, mean delay %.2f s\n",
			spec, link.Propagate, 100*costs.BandwidthOverhead, 100*costs.TimeOverhead, costs.MeanDelaySeconds)
	}
}

func exitOn(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
