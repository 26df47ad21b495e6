package report_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/evaluate"
	"github.com/frugal-wf/frugal/evaluate/report"
)

func Example() {
	dir, err := os.MkdirTemp("", "comparison")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)

	results, err := evaluate.Run(context.Background(), evaluate.Config{
		Data:     dataset.Synthetic(dataset.SyntheticConfig{Sites: 4, Visits: 20, MeanCells: 200}),
		Defenses: []string{"random"},
		Attacks:  []string{"kfp:trees=20"},
		Dir:      filepath.Join(dir, "jobs"),
	})
	if err == nil {
		err = report.Write(dir, results, false)
	}
	if err != nil {
		log.Fatal(err)
	}
	plots, _ := filepath.Glob(filepath.Join(dir, "plots", "*.pdf"))
	for _, plot := range plots {
		fmt.Println(filepath.Base(plot))
	}
	// Output:
	// accuracy-bandwidth.pdf
	// dummies-1.pdf
	// sites.pdf
}
