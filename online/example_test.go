package online_test

import (
	"context"
	"fmt"
	"log"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/online"
)

// Train Palette, fit it to a cost, and defend traces with it.
func Example() {
	ctx, draw := context.Background(), defenses.Draw{Seed: 1}
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 10})
	palette, err := online.TrainPalette(ctx, traces, online.PaletteTraining{SetSize: 5})
	if err != nil {
		log.Fatal(err)
	}
	if palette, err = palette.Fit(ctx, 0.8, traces, draw); err != nil {
		log.Fatal(err)
	}
	_, costs, err := defenses.Apply(ctx, palette, traces, draw)
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("%d anonymity sets, bandwidth overhead %.1f\n", len(palette.Sets()), costs.BandwidthOverhead)
	// Output: 2 anonymity sets, bandwidth overhead 0.8
}
