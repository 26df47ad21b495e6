package forest

import (
	"context"
	"math"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/seed"
)

// blobs draws each class around its own centre, with unit noise.
func blobs(name string, n, width, classes int, spread float64) (rows [][]float32, labels []int) {
	rng := seed.New(1, name, 0)
	rows = table[float32](n, width)
	for i, row := range rows {
		labels = append(labels, i%classes)
		centre := seed.New(1, "centre", i%classes)
		for j := range row {
			row[j] = float32(spread*centre.NormFloat64() + rng.NormFloat64())
		}
	}
	return rows, labels
}

func trained(t testing.TB, threads int) (*Forest, [][]float32) {
	rows, labels := blobs("train", 600, 9, 4, 2)
	f, err := Train(t.Context(), rows, labels, 4, Config{Trees: 20, Seed: 3, Threads: threads})
	require.NoError(t, err)
	return f, rows
}

func TestClassifiesUnseenRows(t *testing.T) {
	f, _ := trained(t, 0)
	rows, labels := blobs("test", 400, 9, 4, 2)
	probabilities, err := f.Probabilities(t.Context(), rows, 0)
	require.NoError(t, err)
	right := 0
	for i, p := range probabilities {
		assert.InDelta(t, 1, p[0]+p[1]+p[2]+p[3], 1e-5)
		if p[labels[i]] == slices.Max(p) {
			right++
		}
	}
	assert.Greater(t, right, 380)
}

func TestThreadsChangeNothing(t *testing.T) {
	one, _ := trained(t, 1)
	many, _ := trained(t, 5)
	assert.Equal(t, one, many)
}

func TestSplitHasTheLowestGiniImpurity(t *testing.T) {
	rows, labels := blobs("gini", 200, 1, 3, 1)
	samples := bootstrap(labels, seed.New(1, "gini", 0))
	impurity := func(threshold float32) (sum float64) {
		for _, side := range []bool{true, false} {
			var counts [3]float64
			for _, s := range samples {
				if rows[s.row][0] <= threshold == side {
					counts[s.class] += float64(s.weight)
				}
			}
			for _, count := range counts {
				sum += count * (1 - count/max(1, counts[0]+counts[1]+counts[2]))
			}
		}
		return sum
	}
	lowest := math.Inf(1)
	for _, row := range rows {
		lowest = min(lowest, impurity(row[0]))
	}
	grown, err := grow(t.Context(), []column{binColumn(rows, 0)}, labels, 3, seed.New(1, "gini", 0))
	require.NoError(t, err)
	_, threshold, _ := grown.node(0)
	assert.InDelta(t, lowest, impurity(threshold), 1e-9)
}

func TestIdenticalRowsShareALeaf(t *testing.T) {
	rows, labels := table[float32](400, 2), make([]int, 400)
	for i := range 100 {
		labels[i] = 1
	}
	f, err := Train(t.Context(), rows, labels, 3, Config{Trees: 50})
	require.NoError(t, err)
	p, err := f.Probabilities(t.Context(), rows[:1], 1)
	require.NoError(t, err)
	assert.InDeltaSlice(t, []float32{0.75, 0.25, 0}, p[0], 0.02)
}

func TestACommonValueLeavesBinsForTheRest(t *testing.T) {
	rows := table[float32](10_000, 1)
	for i := range 1000 {
		rows[i][0] = float32(i + 1)
	}
	c := binColumn(rows, 0)
	assert.Len(t, c.lowest, maxBins)
	for i, bin := range c.bins {
		require.True(t, c.lowest[bin] <= rows[i][0] && rows[i][0] <= c.highest[bin])
		require.LessOrEqual(t, c.highest[bin]-c.lowest[bin], float32(4))
	}
}

func TestTensorsRoundTrip(t *testing.T) {
	f, rows := trained(t, 0)
	tensors := f.Tensors()
	tensors["other"] = modelfile.Tensor{}
	loaded, err := FromTensors(tensors, 9, 4)
	require.NoError(t, err)
	want, err := f.Leaves(t.Context(), rows, 1)
	require.NoError(t, err)
	got, err := loaded.Leaves(t.Context(), rows, 3)
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.NotEqual(t, got[0], got[1])

	delete(tensors, "tree.19")
	_, err = FromTensors(tensors, 9, 4)
	require.ErrorContains(t, err, "tree 19 is missing")
}

func TestDamageGivesAnErrorOrAWorkingForest(t *testing.T) {
	f, rows := trained(t, 0)
	f.trees = f.trees[:1]
	refused := 0
	for i, original := range f.trees[0] {
		for _, value := range []float32{0, 1, -1, -5, 9, 1e30, -1e30, float32(math.NaN()), float32(i / nodeWidth)} {
			f.trees[0][i] = value
			damaged, err := FromTensors(f.Tensors(), 9, 4)
			if err != nil {
				refused++
				continue
			}
			_, err = damaged.Probabilities(t.Context(), rows, 1)
			require.NoError(t, err)
		}
		f.trees[0][i] = original
	}
	assert.Greater(t, refused, len(f.trees[0]))
}

func TestBadInput(t *testing.T) {
	for want, rows := range map[string][][]float32{
		"row 1 has 2 features": {{1}, {1, 2}},
		"row 1 has NaN":        {{1}, {float32(math.NaN())}},
		"2 labels for 1 rows":  {{1}},
		"rows, not 0":          {},
	} {
		_, err := Train(t.Context(), rows, []int{0, 1}, 2, Config{Trees: 1})
		require.ErrorContains(t, err, want)
	}
	rows := [][]float32{{1}, {2}}
	_, err := Train(t.Context(), rows, []int{0, 2}, 2, Config{Trees: 1})
	require.ErrorContains(t, err, "row 1 has label 2")

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = Train(ctx, rows, []int{0, 1}, 2, Config{Trees: 1})
	require.ErrorIs(t, err, context.Canceled)
}

func BenchmarkTrain(b *testing.B) {
	for _, n := range []int{10_000, 100_000} {
		b.Run(strconv.Itoa(n), func(b *testing.B) {
			rows, labels := blobs("train", n, 175, 100, 0.5)
			for b.Loop() {
				f, err := Train(b.Context(), rows, labels, 100, Config{Trees: 10, Threads: 1})
				require.NoError(b, err)
				b.ReportMetric(float64(4*len(f.trees[0])), "bytes/tree")
			}
		})
	}
}
