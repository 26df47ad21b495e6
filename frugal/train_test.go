package frugal

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/reference"
)

func train(t *testing.T, cfg Config) *Result {
	t.Helper()
	result, err := Train(t.Context(), cfg)
	require.NoError(t, err)
	return result
}

// outcome is all of a result that a seed must repeat.
func outcome(t *testing.T, result *Result) string {
	t.Helper()
	report := result.Report
	report.PolicySeconds = 0
	return fmt.Sprintf("%x %+v", sha256.Sum256([]byte(savedBytes(t, result.Agent))), report)
}

// plantedSites differ only in their first 100 cells of 600, so a dummy anywhere else hides nothing.
func plantedSites(visits int, seed uint64) (traces dataset.Set) {
	noise := stream(seed)
	for site := range 6 {
		for visit := range visits {
			directions, signature := slices.Repeat([]dataset.Direction{dataset.Incoming}, 600), stream(uint64(100+site))
			for i := range directions {
				if i < 100 && signature.IntN(4) == 0 || i >= 100 && noise.IntN(8) == 0 {
					directions[i] = dataset.Outgoing
				}
			}
			traces = append(traces, dataset.Trace{Name: fmt.Sprint(site, "-", visit), Site: strconv.Itoa(site), Directions: directions})
		}
	}
	return traces
}

func TestTheAgentBeatsRandomPlacesOnAPlantedTask(t *testing.T) {
	cfg := tiny()
	cfg.Data, cfg.Holdout = plantedSites(30, 1), plantedSites(20, 2)
	cfg.Overhead, cfg.Passes, cfg.Parallel, cfg.StepsPerUpdate, cfg.ActorRate, cfg.EntropyShare = 0.1, 8, 16, 8, 0.003, new(0.8)
	result := train(t, cfg)
	report := result.Report
	assert.True(t, report.Learned)
	assert.True(t, report.HoldoutUnseen)
	assert.Greater(t, report.Policy.Fixed.Step, 1.5*max(report.Random.Fixed.Step, report.Untrained.Fixed.Step))
	assert.Greater(t, report.Policy.Fixed.Final, 1.2*report.Random.Fixed.Final)
	assert.Equal(t, report.Untrained.Fixed, report.Curve[0].Holdout.Fixed)

	defended, err := result.Agent.Defend(t.Context(), cfg.Holdout, defenses.Draw{})
	require.NoError(t, err)
	assert.Greater(t, dummyShare(defended, 0, 100), 0.5, "random places put a sixth there")
}

func TestARunDoesTheWorkThatItReports(t *testing.T) {
	cfg := tiny()
	cfg.Data = append(cfg.Data, dataset.Trace{Name: "empty", Site: "0"}, dataset.Trace{Name: "only", Site: "rare", Directions: reference.Trace(0, 4).Directions})
	var log bytes.Buffer
	last := map[string]Progress{}
	cfg.Logger, cfg.Progress = slog.New(slog.NewTextHandler(&log, nil)), func(p Progress) { last[p.Phase] = p }
	report := train(t, cfg).Report

	budget := last["policy"].Total
	assert.Equal(t, map[string]Progress{"classifier": {"classifier", 8, 8}, "encoder": {"encoder", 3, 3}, "policy": {"policy", budget, budget}}, last)
	assert.Equal(t, 4*16+1, report.GoodsampleTraces)
	assert.GreaterOrEqual(t, report.Episodes, report.GoodsampleTraces)
	assert.InEpsilon(t, budget/5, report.Steps, 0.15)
	assert.GreaterOrEqual(t, 32*report.Updates, report.Steps)
	assert.GreaterOrEqual(t, 8*report.TunedTraces, report.Steps)
	assert.False(t, report.HoldoutUnseen)
	require.Len(t, report.Curve, 11)
	assert.Equal(t, report.Policy, report.Curve[10].Holdout)
	for _, loss := range []string{"critic1=", "critic2=", "actor=", "temperature=", "tune="} {
		assert.GreaterOrEqual(t, bytes.Count(log.Bytes(), []byte(loss)), 8, loss)
	}
}

func TestASeedRepeatsARunAndResumingChangesNothing(t *testing.T) {
	cfg := tiny()
	cfg.Replay = 500 // wraps around
	unbroken := outcome(t, train(t, cfg))

	cfg.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
	for _, share := range []float64{0, 0.35, 0.8} {
		ctx, cancel := context.WithCancel(t.Context())
		cfg.Progress = func(p Progress) {
			assert.True(t, share == 0 || p.Phase == "policy", "pre-training ran again")
			if p.Phase == "policy" && float64(p.Done) > share*float64(p.Total) {
				cancel()
			}
		}
		_, err := Train(ctx, cfg)
		require.ErrorIs(t, err, context.Canceled)
	}
	cfg.Progress = nil
	assert.Equal(t, unbroken, outcome(t, train(t, cfg)))

	cfg.Checkpoint, cfg.Seed = "", 1
	assert.NotEqual(t, unbroken, outcome(t, train(t, cfg)))
}

func TestASmallSetGetsMorePasses(t *testing.T) {
	cfg := tiny()
	cfg.ClassifierEpochs, cfg.GoodsampleSize = 1, 1
	budget := func(passes int) int {
		cfg.Passes = passes
		r, err := newRun(t.Context(), cfg)
		require.NoError(t, err)
		return r.budget
	}
	assert.Equal(t, 16*budget(1), budget(0))
	cfg.GoodsampleSize, cfg.Overhead = 20, 10
	assert.Equal(t, budget(1), budget(0))
}

func TestAPolicyThatBarelyMovedIsFlagged(t *testing.T) {
	cfg := tiny()
	cfg.ActorRate, cfg.Compute.Threads = 1e-6, 4
	report := train(t, cfg).Report
	assert.True(t, report.ClassifierLearned)
	assert.False(t, report.Learned)
}

func TestACheckpointOfAnotherRunIsRefusedAndKept(t *testing.T) {
	cfg := tiny()
	cfg.Checkpoint, cfg.CheckpointEvery = filepath.Join(t.TempDir(), "checkpoint"), time.Hour
	cfg.ClassifierEpochs, cfg.GoodsampleSize = 1, 2
	train(t, cfg)
	saved, err := os.ReadFile(cfg.Checkpoint)
	require.NoError(t, err)
	for _, test := range []struct {
		want   string
		change func(*Config)
	}{
		{"overhead 0.3, not 0.2", func(c *Config) { c.Overhead = 0.2 }},
		{"seed 0, not 4", func(c *Config) { c.Seed = 4 }},
		{"other data", func(c *Config) { c.Data = c.Data[1:] }},
		{"other data", func(c *Config) {
			c.Data = slices.Clone(c.Data)
			c.Data[0].Times = make([]float64, c.Data[0].Len())
		}},
	} {
		other := cfg
		test.change(&other)
		_, err := Train(t.Context(), other)
		require.ErrorContains(t, err, test.want)
	}
	after, err := os.ReadFile(cfg.Checkpoint)
	require.NoError(t, err)
	assert.True(t, bytes.Equal(saved, after))
}

func TestThePapersRecipeRunsWithAnotherClassifier(t *testing.T) {
	cfg := tiny()
	cfg.Recipe, cfg.Classifier, cfg.ClassifierEpochs, cfg.GoodsampleSize = "paper", "df", 1, 6
	result := train(t, cfg)
	assert.Less(t, result.Report.Curve[10].Alpha, 0.01, "under the paper's target entropy, α can only fall")
	assert.Equal(t, "top", result.Agent.config.Selection)
}

func TestEveryNetworkCanBeTheClassifier(t *testing.T) {
	cfg := tiny()
	cfg.Data = dataset.Synthetic(dataset.SyntheticConfig{Sites: 2, Visits: 4, MeanCells: 60})
	cfg.InputLength, cfg.ClassifierEpochs = 500, 1
	for _, cfg.Classifier = range attacks.Networks() {
		classifier, err := PretrainClassifier(t.Context(), cfg)
		require.NoError(t, err, cfg.Classifier)
		env, err := NewEnv(classifier, cfg)
		require.NoError(t, err, cfg.Classifier)
		before, err := env.Rewards(t.Context(), cfg.Data)
		require.NoError(t, err)
		_, _, err = env.Adapt(cfg.Data)
		require.NoError(t, err)
		after, err := env.Rewards(t.Context(), cfg.Data)
		require.NoError(t, err)
		assert.NotEqual(t, before, after, cfg.Classifier)
	}

	// One that reads times is given them at every step, or it would refuse the traces.
	cfg.Classifier, cfg.Parallel = "tiktok", 2
	result, err := Train(t.Context(), cfg)
	require.NoError(t, err)
	assert.Positive(t, result.Report.TunedTraces)
	_, err = result.Env.Rewards(t.Context(), dataset.Set{{Site: "0", Directions: []dataset.Direction{1}}})
	require.ErrorContains(t, err, "has only directions")

	trees, err := attacks.Train(t.Context(), attacks.Config{Data: cfg.Data, Attack: "kfp", Trees: 2})
	require.NoError(t, err)
	_, err = NewEnv(trees, cfg)
	assert.ErrorContains(t, err, "kfp cannot be the classifier")
}

func TestBadConfigsAreNamedBeforeAnyTraining(t *testing.T) {
	for want, spoil := range map[string]func(*Config){
		"no traces":                     func(c *Config) { c.Data = nil },
		"one class":                     func(c *Config) { c.Data = c.Data.BySite()["1"] },
		"overhead: NaN is out of range": func(c *Config) { c.Overhead = math.NaN() },
		"overhead: 30 is out of range":  func(c *Config) { c.Overhead = 30 },
		"to allow one dummy":            func(c *Config) { c.Overhead = 1e-6 },
		`"cnn" is not an attack`:        func(c *Config) { c.Classifier = "cnn" },
		`recipe: "best" is not one of`:  func(c *Config) { c.Recipe = "best" },
		"more than one batch":           func(c *Config) { c.Replay = 32 },
		"the limit is 16384":            func(c *Config) { c.TuneEvery = 300 },
		"the limit is 8 GB":             func(c *Config) { c.Replay, c.InputLength = 4e6, 50000 },
		"critic-knots is 1":             func(c *Config) { c.CriticKnots = new(1) },
		"not in the training data":      func(c *Config) { c.Holdout = dataset.Set{{Site: "new"}} },
		"cannot resume: train_test.go":  func(c *Config) { c.Checkpoint = "train_test.go" },
	} {
		cfg := tiny()
		cfg.Progress = func(Progress) { t.Errorf("%s: training began", want) }
		spoil(&cfg)
		_, err := Train(t.Context(), cfg)
		assert.ErrorContains(t, err, want)
	}
}

func BenchmarkTrain(b *testing.B) {
	cfg := Config{Data: dataset.Synthetic(dataset.SyntheticConfig{Sites: 16, Visits: 20, MeanCells: 1900}), ClassifierEpochs: 2}
	var result *Result
	for b.Loop() {
		var err error
		result, err = Train(b.Context(), cfg)
		require.NoError(b, err)
	}
	b.ReportMetric(float64(result.Report.Steps)/result.Report.PolicySeconds, "steps/s")
}

func BenchmarkDefend(b *testing.B) {
	agent, err := newAgent(&Config{})
	require.NoError(b, err)
	for _, visits := range []int{1, 1000} {
		traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 1, Visits: visits, MeanCells: 1900})
		b.Run(strconv.Itoa(visits), func(b *testing.B) {
			for b.Loop() {
				_, err := agent.Defend(b.Context(), traces, defenses.Draw{})
				require.NoError(b, err)
			}
			b.ReportMetric(float64(b.N*visits)/b.Elapsed().Seconds(), "traces/s")
		})
	}
}
