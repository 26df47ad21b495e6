package surakav

import (
	"context"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/libtorch/torchtest"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/settings"
	"github.com/frugal-wf/frugal/online"
)

func TestMain(m *testing.M) { torchtest.Main(m) }

var synthetic = dataset.Synthetic(dataset.SyntheticConfig{Sites: 4})

func small(steps int) Config {
	return Config{Width: 16, Steps: steps, Compute: attacks.Compute{Threads: 1}}
}

func withGAN(t *testing.T, cfg Config, work func(*gan)) {
	require.NoError(t, settings.Resolve(&cfg))
	c, err := newCorpus(synthetic)
	require.NoError(t, err)
	engine, err := cgo.NewEngine(cfg.Compute)
	require.NoError(t, err)
	require.NoError(t, engine.Run(func(s *cgo.Scope) { work(newGAN(s, &cfg, c)) }))
}

func TestExchangesPairRequestsWithReplies(t *testing.T) {
	load, starts := exchanges(dataset.Trace{
		Directions: []dataset.Direction{-1, 1, 1, -1, 1, -1, -1, -1, 1},
		Times:      []float64{0, 1, 2, 3, 4, 5, 6, 7, 8},
	})
	assert.Equal(t, []online.Exchange{{Out: 2, In: 1}, {Out: 1, In: 3}}, load)
	assert.Equal(t, []float64{1, 4}, starts)
}

func TestSlopesAreTheCriticsGradient(t *testing.T) {
	withGAN(t, small(1), func(g *gan) {
		loads, classes := g.corpus.sample(5, g.random)
		values := g.KeepTrainable(encode(g.Scope, g.corpus.scale, loads))
		var gates []cgo.Tensor
		_, want := g.Differentiate(func() (scores cgo.Tensor) {
			scores, gates = g.critic.score(g.training(), values, classes)
			return g.Scale(g.Mean(scores), 5)
		}, []cgo.Tensor{values})
		got := cgo.Read[float64](g.critic.slopes(g.Scope, gates))
		assert.Greater(t, slices.Max(got), 1e-3)
		assert.InDeltaSlice(t, cgo.Read[float64](want[0]), got, 1e-6)
	})
}

func TestTheExportedGeneratorMakesTheSameLoads(t *testing.T) {
	withGAN(t, small(30), func(g *gan) {
		exported, _ := g.train(t.Context())
		classes, stream := []int64{0, 3, 1}, func() *rand.Rand { return rand.New(rand.NewPCG(1, 2)) }
		want := cgo.Read[float64](g.generator.generate(nn.Pass{Scope: g.Scope}, classes, stream()))
		loads, err := exported.Loads(classes, stream())
		g.Check(err)

		// Rounding to whole cells moves a value, so each must lie between those of its burst with a cell less and more.
		nudged := func(by int) (values []float32) {
			for _, load := range loads {
				load = slices.Clone(load)
				for i := range load {
					load[i].Out, load[i].In = load[i].Out+by, load[i].In+by
				}
				values = exported.Scale.Encode(values, load)
			}
			return values
		}
		low, high := nudged(-1), nudged(1)
		for i, value := range want {
			if i%exported.Scale.Values() == 0 {
				assert.InDelta(t, value, low[i], 0.5/float64(exported.Scale.Exchanges))
			} else {
				assert.True(t, float64(low[i])-1e-6 <= value && value <= float64(high[i])+1e-6, "value %d", i)
			}
		}
	})
}

func TestTheGeneratorLearnsAndSaysWhenItHasNot(t *testing.T) {
	_, report, err := Train(t.Context(), synthetic, small(1000))
	require.NoError(t, err)
	t.Logf("%+v", report)
	assert.True(t, report.Learned)
	assert.Less(t, report.Trained.Incoming, report.Untrained.Incoming/2)
	assert.Greater(t, report.Trained.Recognised, 0.8, "chance is a quarter")

	_, report, err = Train(t.Context(), synthetic, small(5))
	require.NoError(t, err)
	assert.False(t, report.Learned)
}

func TestASeedRepeatsARun(t *testing.T) {
	train := func(seed uint64) *online.Surakav {
		cfg := small(10)
		cfg.Seed = seed
		defense, _, err := Train(t.Context(), synthetic, cfg)
		require.NoError(t, err)
		return defense
	}
	first := train(1)
	assert.Equal(t, first, train(1))
	assert.NotEqual(t, first, train(2))
}

func TestTrainRefusesWhatItCannotLearnFrom(t *testing.T) {
	untimed, oneWay := synthetic[0], synthetic[0]
	untimed.Times, oneWay.Directions = nil, slices.Repeat([]dataset.Direction{dataset.Outgoing}, oneWay.Len())
	_, _, err := Train(t.Context(), dataset.Set{untimed}, small(1))
	require.ErrorIs(t, err, defenses.ErrNeedsTimes)
	for _, traces := range []dataset.Set{nil, {{}}, {oneWay}} {
		_, _, err = Train(t.Context(), traces, small(1))
		require.ErrorContains(t, err, "nothing to imitate")
	}
	_, _, err = Train(t.Context(), synthetic, Config{Regulator: online.SurakavConfig{MaxGap: 100}})
	require.ErrorContains(t, err, "max-gap: 100 is out of range")

	ctx, cancel := context.WithCancel(t.Context())
	cfg := small(100)
	cfg.Progress = func(int, int) { cancel() }
	_, _, err = Train(ctx, synthetic, cfg)
	assert.ErrorIs(t, err, context.Canceled)
}
