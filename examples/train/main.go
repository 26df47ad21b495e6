// Command train trains FRUGAL on a data set, and defends traces that it has not seen.
//
//	go run ./examples/train [DATA]
//
// With no argument it makes up a small data set.
package main

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"os/signal"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/frugal"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		log.Fatal(err)
	}
}

func run(paths []string) (err error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	traces := dataset.Synthetic(dataset.SyntheticConfig{})
	if len(paths) > 0 {
		if traces, err = dataset.Load(ctx, paths...); err != nil {
			return err
		}
	}
	parts, err := traces.Split(1, 0.8, 0.2)
	if err != nil {
		return err
	}
	training, unseen := parts[0], parts[1]

	result, err := frugal.Train(ctx, frugal.Config{Data: training, Logger: slog.Default()})
	if err != nil {
		return err
	}
	fmt.Printf("%d steps; reward per step %.2f, against %.2f for random places\n",
		result.Report.Steps, result.Report.Policy.Fixed.Step, result.Report.Random.Fixed.Step)

	defended, costs, err := defenses.Apply(ctx, result.Agent, unseen, defenses.Draw{Seed: 1})
	if err != nil {
		return err
	}
	fmt.Printf("defended %d traces for %.1f %% more cells\n", len(defended), 100*costs.BandwidthOverhead)
	return nil
}
