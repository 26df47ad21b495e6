package attacks

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/features"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/parallel"
	"github.com/frugal-wf/frugal/internal/supervised"
)

const kfpNeighbours = 3

// newKFP builds k-fingerprinting (Hayes and Danezis, USENIX Security 2016). In a closed world it is its forest alone.
func newKFP(cfg *Config, sites []string) (learner, error) {
	forest := &trees{cfg: cfg, labels: supervised.NewLabels(sites), count: cfg.Trees}
	forest.features = func(t dataset.Trace) []float32 { return features.KFP(cfg.cut(t)) }
	if unmonitored, open := forest.labels.Class(dataset.Unmonitored); open {
		return &fingerprints{trees: forest, unmonitored: unmonitored}, nil
	}
	return forest, nil
}

// fingerprints is k-FP in an open world. A trace's fingerprint is the leaf that it reaches in each tree, and it is taken
// for a monitored site only if the nearest training fingerprints all are of that site.
type fingerprints struct {
	*trees
	unmonitored int
	examples    examples
	// byTree lists each tree's examples, sorted by leaf.
	byTree [][]leafExample
}

type leafExample struct{ leaf, example int32 }

func (f *fingerprints) fit(ctx context.Context, task Task) (history supervised.History, err error) {
	rows, classes, err := f.grow(ctx, task)
	if err != nil {
		return history, err
	}
	// One draw of each trace, so that neighbours that agree are different loads.
	count := len(task.training)
	f.examples = examples{slices.Concat(rows[:count]...), classes[:count]}
	return history, f.index(ctx)
}

func (f *fingerprints) index(ctx context.Context) error {
	leaves, err := f.forest.Leaves(ctx, slices.Collect(slices.Chunk(f.examples.points, features.KFPWidth)), f.cfg.threads())
	if err != nil {
		return err
	}
	f.byTree = make([][]leafExample, len(leaves[0]))
	return parallel.For(ctx, len(f.byTree), f.cfg.threads(), func(tree int) error {
		list := make([]leafExample, len(leaves))
		for example := range list {
			list[example] = leafExample{leaves[example][tree], int32(example)}
		}
		slices.SortFunc(list, func(a, b leafExample) int { return cmp.Compare(a.leaf, b.leaf) })
		f.byTree[tree] = list
		return nil
	})
}

// Logits gives the neighbours' answer just over half of the probability. The forest shares out the rest, so that
// thresholds and ranks mean something.
func (f *fingerprints) Logits(ctx context.Context, traces dataset.Set) ([][]float32, error) {
	const answerShare = 0.51
	rows, err := f.rows(ctx, traces)
	if err != nil {
		return nil, err
	}
	probabilities, err := f.forest.Probabilities(ctx, rows, f.cfg.threads())
	if err != nil {
		return nil, err
	}
	leaves, err := f.forest.Leaves(ctx, rows, f.cfg.threads())
	if err != nil {
		return nil, err
	}
	err = parallel.For(ctx, len(rows), f.cfg.threads(), func(i int) error {
		for site := range probabilities[i] {
			probabilities[i][site] *= 1 - answerShare
		}
		probabilities[i][f.answer(leaves[i])] += answerShare
		return nil
	})
	return f.logarithms(probabilities), err
}

// answer returns the class that the nearest examples agree on. Those that share no leaf with the trace have no say.
func (f *fingerprints) answer(leaves []int32) int {
	shared := make([]int32, len(f.examples.classes))
	for tree, list := range f.byTree {
		at, _ := slices.BinarySearchFunc(list, leaves[tree], func(e leafExample, leaf int32) int { return cmp.Compare(e.leaf, leaf) })
		for ; at < len(list) && list[at].leaf == leaves[tree]; at++ {
			shared[list[at].example]++
		}
	}
	answer := f.unmonitored // no more neighbours can agree than a site has shots
	for rank := range min(cmp.Or(f.cfg.Neighbours, kfpNeighbours), cmp.Or(f.cfg.Shots, math.MaxInt)) {
		nearest := slices.Index(shared, slices.Max(shared))
		if shared[nearest] == 0 {
			break
		}
		if rank > 0 && f.examples.classes[nearest] != answer {
			return f.unmonitored
		}
		answer, shared[nearest] = f.examples.classes[nearest], 0
	}
	return answer
}

func (f *fingerprints) store(file *modelfile.File) error {
	f.examples.store(file, features.KFPWidth)
	return f.trees.store(file)
}

func (f *fingerprints) restore(file modelfile.File) (err error) {
	if f.examples, err = restoreExamples(file, features.KFPWidth); err != nil {
		return err
	}
	if err := f.trees.restore(file); err != nil {
		return err
	}
	return f.index(context.Background())
}
