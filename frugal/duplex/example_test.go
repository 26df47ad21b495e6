package duplex_test

import (
	"context"
	"fmt"
	"log"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/frugal/duplex"
)

// A real run keeps the default number of updates, and takes about ten minutes.
func Example() {
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 3, Visits: 4})
	defense, report, err := duplex.Train(context.Background(), traces, duplex.Config{Overhead: 10, Delay: new(0.0), Updates: 2})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(defense.Name(), defense.MaxWait(), report.WithinBudget)
	// Output: duplex 0 true
}
