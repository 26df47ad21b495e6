package estimator_test

import (
	"context"
	"fmt"
	"log"
	"strconv"

	"github.com/frugal-wf/frugal/estimator"
)

// A defence pads eight sites to two sizes. An observer learns one bit, and still misses three times in four.
func ExampleEstimate() {
	var a, b estimator.Features
	for _, set := range []*estimator.Features{&a, &b} {
		for visit := range 800 {
			site := visit % 8
			set.Rows = append(set.Rows, []float32{float32(1000 * (1 + site/4))})
			set.Labels = append(set.Labels, strconv.Itoa(site))
		}
	}
	result, err := estimator.Estimate(context.Background(), a, b, estimator.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Printf("leak %.1f bits, Bayes error between %.2f and %.2f\n", result.MIBits, result.BER, result.NNError)
	// Output: leak 1.0 bits, Bayes error between 0.54 and 0.75
}
