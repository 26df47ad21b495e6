package dataset_test

import (
	"context"
	"fmt"
	"log"
	"os"
	"path/filepath"

	"github.com/frugal-wf/frugal/dataset"
)

func Example() {
	set := dataset.Synthetic(dataset.SyntheticConfig{Sites: 3, Visits: 10})
	parts, err := set.Split(1, 0.8, 0.2)
	if err != nil {
		log.Fatal(err)
	}
	train, test := parts[0], parts[1]
	fmt.Println(len(train), "to train and", len(test), "to test, of sites", test.Sites())
	// Output: 24 to train and 6 to test, of sites [0 1 2]
}

func ExampleWrite() {
	dir, err := os.MkdirTemp("", "example")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	set := dataset.Set{
		{Site: "a.example", Directions: []dataset.Direction{1, -1}, Times: []float64{0, 0.25}},
		{Site: "b.example", Directions: []dataset.Direction{1}, Times: []float64{0}},
	}
	notes, err := dataset.Write(context.Background(), filepath.Join(dir, "set.npz"), set, dataset.TargetWFlib, dataset.WriteOptions{})
	fmt.Println(notes, err)
	// Output: [the labels become the numbers 0 to 1; the array site_names has their names] <nil>
}

func ExampleLoad() {
	set, err := dataset.Load(context.Background(), "../testdata/dataset/times/float16.npz")
	if err != nil {
		log.Fatal(err)
	}
	t := set[0]
	fmt.Println(t.Name, t.Site, t.Directions, t.Times)
	// Output: 2-0 2 [1 -1 -1 1] [0 0 0.5 1.25]
}
