package surakav_test

import (
	"context"
	"fmt"
	"log"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/frugal/surakav"
)

// A hundred steps are too few, and the report says so. The default is 10,000.
func Example() {
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 4})
	defense, report, err := surakav.Train(context.Background(), traces, surakav.Config{Width: 16, Steps: 100})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(defense.Name(), "learned:", report.Learned)
	// Output: surakav learned: false
}
