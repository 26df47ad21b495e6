package surakav_test

import (
	"context"
	"fmt"
	"log"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/frugal/surakav"
)

// A few synthetic sites need far less training than the default.
func Example() {
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 4})
	defense, report, err := surakav.Train(context.Background(), traces, surakav.Config{Width: 16, Steps: 400})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(defense.Name(), "bursts became more like real ones:", report.Trained.Outgoing < report.Untrained.Outgoing/2)
	// Output: surakav bursts became more like real ones: true
}
