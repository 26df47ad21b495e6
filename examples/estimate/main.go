// Command estimate measures what two simple features give away about the visited site. It needs no libtorch.
//
//	CGO_ENABLED=0 go run ./examples/estimate [DATA]
//
// With no argument it makes up a small data set.
package main

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/estimator"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) (err error) {
	var traces dataset.Set
	if len(os.Args) < 2 {
		traces = dataset.Synthetic(dataset.SyntheticConfig{Visits: 200})
	} else if traces, err = dataset.Load(ctx, os.Args[1:]...); err != nil {
		return err
	}
	halves, err := traces.Split(0, 0.5, 0.5)
	if err != nil {
		return err
	}
	result, err := estimator.Estimate(ctx, cellCounts(halves[0]), cellCounts(halves[1]), estimator.Options{})
	if err != nil {
		return err
	}
	fmt.Printf("Bayes error %.3f, leak %.2f of %.2f bits\n", result.BER, result.MIBits, result.Bounds.EntropyBits)
	if !result.Settled {
		fmt.Println("The estimate has not settled: more traces may show a larger leak.")
	}
	return nil
}

// cellCounts describes each trace by its numbers of incoming and outgoing cells.
func cellCounts(traces dataset.Set) (f estimator.Features) {
	for _, t := range traces {
		counts := map[dataset.Direction]float32{}
		for _, d := range t.Directions {
			counts[d]++
		}
		f.Rows = append(f.Rows, []float32{counts[dataset.Incoming], counts[dataset.Outgoing]})
		f.Labels = append(f.Labels, t.Site)
	}
	return f
}
