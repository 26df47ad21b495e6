// Package forest is a random forest with scikit-learn's defaults: Gini impurity, a bootstrap sample per tree,
// √features candidates per split, full depth and averaged leaf probabilities.
//
// It differs in one way: a feature with more than 256 distinct values is split only at its 256-quantiles.
// That makes a split linear in the node's rows, and the training data one byte per value.
package forest

import (
	"context"
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/internal/numeric"
	"github.com/frugal-wf/frugal/internal/parallel"
	"github.com/frugal-wf/frugal/internal/seed"
)

// maxRows keeps a tree's node numbers below 2^24, where float32 holds them exactly.
const maxRows = 1 << 23

// Config holds the choices of Train.
type Config struct {
	// Trees is the number of trees, at least 1.
	Trees int
	// Seed fixes the forest, at any number of threads.
	Seed uint64
	// Threads limits the cores used. Zero means all.
	Threads int
}

// Forest is a trained classifier. It is safe for concurrent use.
type Forest struct {
	trees             []tree
	features, classes int
}

// Train fits a forest to rows of finite values, whose labels run from 0 to classes-1.
func Train(ctx context.Context, rows [][]float32, labels []int, classes int, cfg Config) (*Forest, error) {
	switch {
	case cfg.Trees < 1:
		return nil, fmt.Errorf("a forest needs at least 1 tree, not %d", cfg.Trees)
	case len(rows) == 0 || len(rows) > maxRows:
		return nil, fmt.Errorf("a forest needs 1 to %d rows, not %d", maxRows, len(rows))
	case classes > maxRows:
		return nil, fmt.Errorf("a forest takes at most %d classes, not %d", maxRows, classes)
	case len(rows[0]) == 0 || len(rows[0]) > maxRows:
		return nil, fmt.Errorf("a forest needs 1 to %d features, not %d", maxRows, len(rows[0]))
	case len(labels) != len(rows):
		return nil, fmt.Errorf("%d labels for %d rows", len(labels), len(rows))
	}
	if i := slices.IndexFunc(labels, func(label int) bool { return label < 0 || label >= classes }); i >= 0 {
		return nil, fmt.Errorf("row %d has label %d, want 0 to %d", i, labels[i], classes-1)
	}
	f := &Forest{trees: make([]tree, cfg.Trees), features: len(rows[0]), classes: classes}
	if err := f.check(rows); err != nil {
		return nil, err
	}
	columns := make([]column, f.features)
	err := parallel.For(ctx, f.features, cfg.Threads, func(j int) error {
		columns[j] = binColumn(rows, j)
		return nil
	})
	if err != nil {
		return nil, err
	}
	err = parallel.For(ctx, cfg.Trees, cfg.Threads, func(i int) (err error) {
		f.trees[i], err = grow(ctx, columns, labels, classes, seed.New(cfg.Seed, "tree", i))
		return err
	})
	if err != nil {
		return nil, err
	}
	return f, nil
}

// Probabilities returns, for each row, the mean over the trees of each class's share of the row's leaf.
func (f *Forest) Probabilities(ctx context.Context, rows [][]float32, threads int) ([][]float32, error) {
	sums := table[float32](len(rows), f.classes)
	err := f.visit(ctx, rows, threads, func(row, t, leaf int) { f.trees[t].addShares(leaf, sums[row]) })
	if err != nil {
		return nil, err
	}
	for _, row := range sums {
		for class := range row {
			row[class] /= float32(len(f.trees))
		}
	}
	return sums, nil
}

// Leaves returns, for each row, the leaf that it reaches in each tree. A leaf's number is below 2^24.
func (f *Forest) Leaves(ctx context.Context, rows [][]float32, threads int) ([][]int32, error) {
	leaves := table[int32](len(rows), len(f.trees))
	err := f.visit(ctx, rows, threads, func(row, t, leaf int) { leaves[row][t] = int32(leaf) })
	if err != nil {
		return nil, err
	}
	return leaves, nil
}

// visit reports each row's leaf in each tree, in the order of the trees.
func (f *Forest) visit(ctx context.Context, rows [][]float32, threads int, found func(row, t, leaf int)) error {
	if err := f.check(rows); err != nil {
		return err
	}
	// A block of rows goes through one tree at a time, so that both stay in the cache.
	const block = 256
	return parallel.For(ctx, (len(rows)+block-1)/block, threads, func(b int) error {
		for t, tree := range f.trees {
			for row := b * block; row < min((b+1)*block, len(rows)); row++ {
				found(row, t, tree.leaf(rows[row]))
			}
		}
		return nil
	})
}

func (f *Forest) check(rows [][]float32) error {
	for i, row := range rows {
		if len(row) != f.features {
			return fmt.Errorf("row %d has %d features, want %d", i, len(row), f.features)
		}
		for j, value := range row {
			if !numeric.Finite(value) {
				return fmt.Errorf("row %d has %v as feature %d, want a finite number", i, value, j)
			}
		}
	}
	return nil
}

func table[T any](rows, width int) [][]T {
	return slices.Collect(slices.Chunk(make([]T, rows*width), width))
}
