package attacks

import (
	"cmp"
	"math"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/numeric"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// oddTraces are valid, and must not break any attack.
var oddTraces = dataset.Set{
	{Name: "empty", Site: "0"},
	{Name: "one", Site: "1", Directions: []dataset.Direction{1}, Times: []float64{3}},
	{Name: "unsorted", Site: "2", Directions: []dataset.Direction{-1, 1, -1, -1}, Times: []float64{2, -1, 9, 3}},
}

func TestEveryAttackLearnsAndLoadsWhole(t *testing.T) {
	for _, name := range Names() {
		t.Run(name, func(t *testing.T) {
			parts, err := dataset.Synthetic(dataset.SyntheticConfig{Sites: 3, Visits: 36, MeanCells: 120}).Split(0, 0.7, 0.3)
			require.NoError(t, err)
			unseen := parts[1]
			cfg := Config{
				Data: append(parts[0], oddTraces...), Attack: name, InputLength: 500, Epochs: 8, PretrainEpochs: 1, Batch: 16, Trees: 30,
				Validation: new(0.0), Compute: Compute{Threads: 1},
			}
			cfg.Epochs = cmp.Or(map[string]int{"awf": 60, "tiktok": 16}[name], cfg.Epochs) // they learn slowly from so little
			model := train(t, cfg)
			assert.True(t, model.Report().Learned, model.Report().Trouble)
			result := test(t, model, unseen)
			assert.Greater(t, result.Accuracy, 0.6)

			path := filepath.Join(t.TempDir(), "model")
			require.NoError(t, model.Save(path, false))
			loaded, err := Load(path, cfg.Compute)
			require.NoError(t, err)
			assert.Equal(t, result, test(t, loaded, unseen))
			test(t, loaded, dataset.Set{{Site: "0", Directions: []dataset.Direction{1, -1}, Times: []float64{-1e308, 1e308}}})

			points, err := loaded.Embed(t.Context(), unseen)
			if name == "kfp" {
				require.ErrorIs(t, err, ErrNoEmbedding)
				return
			}
			require.NoError(t, err)
			assert.Greater(t, nearestSharesSite(unseen, points), 0.6)
		})
	}
}

// nearestSharesSite returns the share of the points whose nearest other point is of the same site.
func nearestSharesSite(traces dataset.Set, points [][]float32) float64 {
	hits := 0
	for i, point := range points {
		distances := make([]float32, len(points))
		for j, other := range points {
			for k := range point {
				distances[j] += (point[k] - other[k]) * (point[k] - other[k])
			}
		}
		distances[i] = math.MaxFloat32
		if traces[slices.Index(distances, slices.Min(distances))].Site == traces[i].Site {
			hits++
		}
	}
	return numeric.Ratio(hits, len(points))
}

func withoutTimes(traces dataset.Set) dataset.Set {
	return observed(traces, func(t dataset.Trace) dataset.Trace { t.Times = nil; return t })
}

func TestTimesAreRefusedOrDoneWithout(t *testing.T) {
	cfg, unseen := small(t)
	timed := cfg.Data
	cfg.Data, cfg.Epochs = withoutTimes(timed), 4
	var refusing []string
	for _, cfg.Attack = range Names() {
		if NeedsTimes(cfg) {
			_, err := Train(t.Context(), cfg)
			require.ErrorContains(t, err, "attack "+cfg.Attack+" reads the cells' times")
			refusing = append(refusing, cfg.Attack)
		}
	}
	assert.Equal(t, []string{"kfp", "rf", "tiktok", "varcnn"}, refusing)

	cfg.Attack = ""
	model := train(t, cfg)
	assert.False(t, model.Report().ReadsTimes)
	assert.Greater(t, test(t, model, unseen).Accuracy, 0.8)
	assert.Equal(t, test(t, model, unseen), test(t, model, withoutTimes(unseen)))

	cfg.Data, cfg.Epochs = timed, 1
	_, err := train(t, cfg).Test(t.Context(), withoutTimes(unseen))
	assert.ErrorContains(t, err, "has only directions")
}

func TestOutgoingPaddingCannotMoveIncoming(t *testing.T) {
	cfg, unseen := small(t)
	cfg.Attack, cfg.Epochs = "incoming", 1
	model := train(t, cfg)
	padded, _, err := defenses.Apply(t.Context(), defenses.Random{Overhead: 1}, unseen, defenses.Draw{})
	require.NoError(t, err)
	assert.Equal(t, test(t, model, unseen).Logits, test(t, model, padded).Logits)
}

func TestAlignedsViewsHoldAWholeLongTrace(t *testing.T) {
	long := dataset.Trace{Directions: slices.Repeat([]dataset.Direction{1, -1, -1}, 200_000)}
	for cell := range long.Len() {
		long.Times = append(long.Times, float64(cell)/100)
	}
	unsquash := func(value float32) float64 {
		doublings, rest := math.Modf(float64(value) / math.Ln2)
		return math.Exp2(doublings)*(1+rest) - 1
	}
	total := func(fill func(dataset.Trace, []float32), rows, channels, counts int) (sum float64) {
		values := make([]float32, rows*channels)
		fill(long, values)
		for i, value := range values {
			if i%channels < counts {
				sum += unsquash(value)
			}
		}
		return sum
	}
	assert.InEpsilon(t, 200_000, total(byIncomingCell, cellRows, cellChannels, cellsPerRow), 1e-5)
	assert.InEpsilon(t, 600_000, total(byTimeSlot, slotRows, slotChannels, slotKinds*slotsPerRow), 1e-5)
}

func TestADummyWithATimeOfItsOwnChangesNoCountOfBunchedCells(t *testing.T) {
	firstSlot := func(times ...float64) []float32 {
		values := make([]float32, slotRows*slotChannels)
		byTimeSlot(dataset.Trace{Directions: slices.Repeat([]dataset.Direction{dataset.Incoming}, len(times)), Times: times}, values)
		return values[:slotKinds]
	}
	assert.Equal(t, []float32{0, squash(3), 0, squash(2)}, firstSlot(0.01, 0.01, 0.01))
	assert.Equal(t, []float32{0, squash(5), 0, squash(2)}, firstSlot(0, 0.01, 0.01, 0.01, 0.011))
}

// lossOf returns a loss for a batch whose network gives these points.
func lossOf(t *testing.T, loss supervised.Loss, batch dataset.Set, points ...float32) (value float64) {
	engine, err := cgo.NewEngine(Compute{})
	require.NoError(t, err)
	network, err := supervised.New(engine, supervised.Design{
		Input: func(s *cgo.Scope, _ dataset.Set) nn.Signal {
			return nn.Signal{Rows: cgo.From(s, points, len(points)/2, 2)}
		},
		Layers: func(*nn.Builder, int) nn.Sequential { return nil },
	}, []string{"any"}, 0)
	require.NoError(t, err)
	require.NoError(t, engine.Run(func(s *cgo.Scope) {
		value = loss(nn.Pass{Scope: s, Rand: rand.New(rand.NewPCG(1, 2))}, network, batch).Item()
	}))
	return value
}

func TestLossesMatchValuesWorkedOutByHand(t *testing.T) {
	// The pair's cosine is 0.6. From the first, the negative's is 0.8; from the second, 0, which is outside the margin.
	assert.InDelta(t, (0.8-0.6+0.1+0)/2, lossOf(t, tripletLoss, dataset.Set{{Site: "a"}, {Site: "a"}, {Site: "b"}}, 2, 0, 3, 4, 4, -3), 1e-6)
	// Each view is at cosine 1 from its twin, and 0 from the other two.
	want := -math.Log(math.Exp(2) / (math.Exp(2) + 2))
	assert.InDelta(t, want, lossOf(t, contrastLoss(newAugmenter(nil, 500)), make(dataset.Set, 2), 1, 0, 5, 0, 0, 2, 0, 1), 1e-6)
}

func TestNetAugmentsThreeDistortions(t *testing.T) {
	random, a := rand.New(rand.NewPCG(1, 2)), augmenter{cells: 5000, outgoing: []int{7}}
	sizes := slices.Repeat([]int{2, -40, 1, -4}, 2000)
	sum := func(sizes []int, sign int) (cells int) {
		for _, size := range sizes {
			cells += max(sign*size, 0)
		}
		return cells
	}
	for cells, want := range map[int]float64{500: 59.5, 4500: 29.5} {
		resized := slices.Clone(sizes)
		resizeBursts(resized, cells, random)
		assert.InEpsilon(t, 2000*(want+4), sum(resized, -1), 0.02)
		assert.Equal(t, sum(sizes, 1), sum(resized, 1))
	}
	merged, split := mergeBursts(sizes, random), a.splitBursts(sizes, random)
	assert.Equal(t, []int{88_000, 88_000}, []int{sum(merged, -1), sum(split, -1)})
	assert.InEpsilon(t, 8000/(1+0.1*2.5), len(merged), 0.03)
	assert.InEpsilon(t, 2000*(3+0.3*7), sum(split, 1), 0.03)

	lengths := map[int]bool{} // a trace with nothing to distort is only shifted
	for range 500 {
		lengths[len(a.augment(slices.Repeat([]dataset.Direction{1}, 30), random))] = true
	}
	assert.Len(t, lengths, 21)
	assert.True(t, lengths[20] && lengths[40])
}

func TestFewShotsOfNewSites(t *testing.T) {
	cfg, unseen := small(t)
	cfg.Pretraining = dataset.Synthetic(dataset.SyntheticConfig{Sites: 8, Visits: 16, MeanCells: 300, Seed: 7})
	for i := range cfg.Pretraining {
		cfg.Pretraining[i].Site += " elsewhere"
	}
	cfg.Attack, cfg.Epochs, cfg.Shots = "tf", 3, 5
	model := train(t, cfg)
	assert.Equal(t, 25, model.Report().TrainingTraces)
	assert.Len(t, model.attack.(*triplet).examples.classes, 25)
	assert.Greater(t, test(t, model, unseen).Accuracy, 0.6)
}

func TestKFPRaisesNoAlarmUnlessItsNeighboursAgree(t *testing.T) {
	cfg, unseen := small(t)
	others := dataset.Synthetic(dataset.SyntheticConfig{Sites: 300, Visits: 1, MeanCells: 300, Seed: 9})
	for i := range others {
		others[i].Name, others[i].Site = strconv.Itoa(i), dataset.Unmonitored
	}
	cfg.Data, unseen = append(cfg.Data, others[:150]...), append(unseen, others[150:]...)
	cfg.Attack, cfg.Trees = "kfp", 60
	point := func(neighbours int) OperatingPoint {
		cfg.Neighbours = neighbours
		path := filepath.Join(t.TempDir(), "model")
		require.NoError(t, train(t, cfg).Save(path, false))
		model, err := Load(path, cfg.Compute)
		require.NoError(t, err)
		return test(t, model, unseen).OpenWorld[0]
	}
	eager, wary := point(1), point(10)
	assert.Greater(t, eager.TPR, 0.7)
	assert.Less(t, wary.TPR, eager.TPR)
	assert.Less(t, wary.FPR, eager.FPR)
}
