package deep_test

import (
	"context"
	"fmt"
	"log"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/estimator/deep"
)

// opening is an embedding with nothing to learn: the directions of the first 100 cells.
type opening struct{}

func (opening) Name() string { return "opening" }

func (opening) Embed(_ context.Context, fold deep.Fold) (embedded deep.Embedded, _ error) {
	for _, trace := range fold.HeldOut {
		row := make([]float32, 100)
		for i, direction := range trace.Directions[:min(len(row), trace.Len())] {
			row[i] = float32(direction)
		}
		embedded.Rows = append(embedded.Rows, row)
	}
	return embedded, nil
}

func ExampleEstimate() {
	result, err := deep.Estimate(context.Background(), deep.Config{
		Data:       dataset.Synthetic(dataset.SyntheticConfig{Sites: 4, Visits: 100}),
		Embeddings: []deep.Embedding{opening{}},
	})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("leak %.1f of %.0f bits over %d folds, settled: %v\n", result.MIBits, result.Bounds.EntropyBits, len(result.Folds), result.Settled)
	// Output: leak 1.7 of 2 bits over 5 folds, settled: false
}
