package frugal_test

import (
	"context"
	"fmt"
	"log"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/frugal"
)

func Example() {
	ctx := context.Background()
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 3, Visits: 10, MeanCells: 300})
	// Only Data is required. The rest keeps the example short.
	result, err := frugal.Train(ctx, frugal.Config{Data: traces, InputLength: 600, ClassifierEpochs: 10, Passes: 1})
	if err != nil {
		log.Fatal(err)
	}
	defended, costs, err := defenses.Apply(ctx, result.Agent, traces, defenses.Draw{Seed: 1})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d traces, %.0f %% more cells, %.0f s of delay\n", len(defended), 100*costs.BandwidthOverhead, costs.MeanDelaySeconds)
	// Output: 30 traces, 30 % more cells, 0 s of delay
}
