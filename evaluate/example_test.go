package evaluate_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/evaluate"
)

func Example() {
	dir, err := os.MkdirTemp("", "jobs")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	results, err := evaluate.Run(context.Background(), evaluate.Config{
		Data:     dataset.Synthetic(dataset.SyntheticConfig{Sites: 5, Visits: 30, MeanCells: 200}),
		Defenses: []string{"dump:overhead=0.3"},
		Attacks:  []string{"kfp:trees=20"},
		Dir:      dir,
	})
	if err != nil {
		log.Fatal(err)
	}
	for _, defense := range results.Defenses {
		fmt.Printf("%s costs %.1f, and its grade is %s\n", defense.Name, defense.BandwidthOverhead, defense.Grade)
	}
	// Output: dump:overhead=0.3 costs 0.3, and its grade is no-effect
}
