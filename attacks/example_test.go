package attacks_test

import (
	"context"
	"fmt"
	"log"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
)

func Example() {
	ctx := context.Background()
	parts, err := dataset.Synthetic(dataset.SyntheticConfig{Sites: 4, MeanCells: 300}).Split(1, 0.75, 0.25)
	if err != nil {
		log.Fatal(err)
	}
	// Only Data is required.
	model, err := attacks.Train(ctx, attacks.Config{Data: parts[0], Epochs: 10})
	if err != nil {
		log.Fatal(err)
	}
	result, err := model.Test(ctx, parts[1])
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(result.Traces, "unseen traces, over 80 % right:", result.Accuracy > 0.8)
	// Output: 40 unseen traces, over 80 % right: true
}
