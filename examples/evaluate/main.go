// Command evaluate compares a defence of its own with two built-in ones, and writes the report. Run it twice: the second
// run finds its jobs done.
//
//	go run ./examples/evaluate OUTPUT_FOLDER
package main

import (
	"context"
	"fmt"
	"log"
	"math/rand/v2"
	"os"
	"path/filepath"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/evaluate"
	"github.com/frugal-wf/frugal/evaluate/report"
)

// roundUp pads the end of each trace to a multiple of 500 cells.
func roundUp(t dataset.Trace, _ *rand.Rand) (dataset.Trace, error) {
	slots := make([]int, t.Len()+1)
	slots[t.Len()] = 500 - t.Len()%500
	return defenses.InsertOutgoing(t, slots), nil
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("give the folder to write the report in")
	}
	if err := run(context.Background(), os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context, out string) error {
	catalogue := defenses.Builtin()
	catalogue.Add("round-up", func(*defenses.Params) (defenses.Defense, error) { return defenses.PerTrace("round-up", roundUp), nil })

	results, err := evaluate.Run(ctx, evaluate.Config{
		Data:      dataset.Synthetic(dataset.SyntheticConfig{Sites: 10, Visits: 50}),
		Defenses:  []string{"round-up", "front:overhead=0.8", "tamaraw"},
		Catalogue: &catalogue,
		Epochs:    4, // enough for synthetic sites
		Dir:       filepath.Join(out, "jobs"),
	})
	if err != nil {
		return err
	}
	for _, defense := range results.Defenses {
		fmt.Printf("%s: %s\n", defense.Name, defense.Verdict)
	}
	fmt.Println("The report is", filepath.Join(out, report.Page))
	return report.Write(out, results, false)
}
