package defenses_test

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

func Example() {
	traces := dataset.Synthetic(dataset.SyntheticConfig{Seed: 1})
	defense, err := defenses.Builtin().Open("random:overhead=0.3")
	if err != nil {
		log.Fatal(err)
	}
	defended, costs, err := defenses.Apply(context.Background(), defense, traces, defenses.Draw{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d traces, bandwidth overhead %.2f, time overhead %.2f\n", len(defended), costs.BandwidthOverhead, costs.TimeOverhead)
	// Output: 400 traces, bandwidth overhead 0.30, time overhead 0.00
}

// A defence of your own, used by name: one burst of dummies at a random place.
func ExampleCatalogue_Add() {
	catalogue := defenses.Builtin()
	catalogue.Add("burst", func(p *defenses.Params) (defenses.Defense, error) {
		overhead := p.Float("overhead", defenses.DefaultOverhead)
		return defenses.PerTrace("burst", func(t dataset.Trace, rng *rand.Rand) (dataset.Trace, error) {
			slots := make([]int, t.Len()+1)
			slots[rng.IntN(len(slots))] = defenses.Budget(overhead, defenses.RealCells(t))
			return defenses.InsertOutgoing(t, slots), nil
		}), defenses.CheckOverhead(overhead)
	})

	defense, err := catalogue.Open("burst:overhead=0.5")
	if err != nil {
		log.Fatal(err)
	}
	traces := dataset.Synthetic(dataset.SyntheticConfig{Seed: 1})
	_, costs, err := defenses.Apply(context.Background(), defense, traces, defenses.Draw{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: bandwidth overhead %.2f\n", defense.Name(), costs.BandwidthOverhead)
	// Output: burst: bandwidth overhead 0.50
}

// FRONT at a chosen cost. The spec that comes back needs no training traces.
func ExampleFit() {
	ctx, training := context.Background(), dataset.Synthetic(dataset.SyntheticConfig{Sites: 5, Visits: 10})
	defense, err := defenses.Builtin().Open("front:overhead=0.5")
	if err != nil {
		log.Fatal(err)
	}
	defense, spec, err := defenses.Fit(ctx, defense, training, defenses.Draw{})
	if err != nil {
		log.Fatal(err)
	}
	_, costs, err := defenses.Apply(ctx, defense, training, defenses.Draw{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%s: bandwidth overhead %.2f; told %s\n", spec, costs.BandwidthOverhead, defenses.TraitsOf(defense).Told())
	// Output: front:n=695: bandwidth overhead 0.50; told the end of the load
}
