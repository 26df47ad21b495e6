package attacks

import (
	"context"
	"errors"
	"maps"
	"math"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/forest"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/parallel"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// Under a defence, a forest learns from several draws of each trace, until it has enough rows.
const mostForestDraws, enoughForestRows = 4, 20_000

// trees is the learner that is a random forest over hand-made features.
type trees struct {
	cfg      *Config
	labels   supervised.Labels
	features func(dataset.Trace) []float32
	count    int
	forest   *forest.Forest
}

func (t *trees) fit(ctx context.Context, task Task) (supervised.History, error) {
	_, _, err := t.grow(ctx, task)
	return supervised.History{}, err
}

// grow trains the forest, and returns what it learned from.
func (t *trees) grow(ctx context.Context, task Task) (rows [][]float32, classes []int, err error) {
	for draw := 1; draw == 1 || task.Defended && draw <= mostForestDraws && len(rows) < enoughForestRows; draw++ {
		if err := task.eachShard(ctx, draw, func(shard dataset.Set) error {
			shardClasses, err := t.labels.Classes(shard)
			shardRows, rowsErr := t.rows(ctx, shard)
			rows, classes = append(rows, shardRows...), append(classes, shardClasses...)
			return errors.Join(err, rowsErr)
		}); err != nil {
			return nil, nil, err
		}
	}
	t.forest, err = forest.Train(ctx, rows, classes, len(t.labels.Sites), forest.Config{Trees: t.count, Seed: task.Seed, Threads: task.Threads})
	return rows, classes, err
}

func (t *trees) rows(ctx context.Context, traces dataset.Set) ([][]float32, error) {
	rows := make([][]float32, len(traces))
	return rows, parallel.For(ctx, len(traces), t.cfg.threads(), func(i int) error {
		if i%256 == 0 {
			supervised.LimitGarbage()
		}
		rows[i] = t.features(traces[i])
		return nil
	})
}

// Logits implements Classifier.
func (t *trees) Logits(ctx context.Context, traces dataset.Set) ([][]float32, error) {
	rows, err := t.rows(ctx, traces)
	if err != nil {
		return nil, err
	}
	probabilities, err := t.forest.Probabilities(ctx, rows, t.cfg.threads())
	return t.logarithms(probabilities), err
}

// logarithms works in place. Half a tree's vote is spread over all sites, so that none is impossible.
func (t *trees) logarithms(probabilities [][]float32) [][]float32 {
	for _, row := range probabilities {
		for i, p := range row {
			row[i] = float32(math.Log(float64(p) + 0.5/float64(t.count*len(row))))
		}
	}
	return probabilities
}

func (t *trees) store(file *modelfile.File) error {
	maps.Copy(file.Tensors, t.forest.Tensors())
	return nil
}

func (t *trees) restore(file modelfile.File) (err error) {
	t.forest, err = forest.FromTensors(file.Tensors, len(t.features(dataset.Trace{})), len(file.Labels))
	return err
}
