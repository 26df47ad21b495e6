package attacks

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/libtorch/torchtest"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/reference"
	"github.com/frugal-wf/frugal/internal/supervised"
)

func TestMain(m *testing.M) { torchtest.Main(m) }

// small returns a config that trains in about a second, and unseen traces of its sites.
func small(t *testing.T) (cfg Config, unseen dataset.Set) {
	t.Helper()
	parts, err := dataset.Synthetic(dataset.SyntheticConfig{Sites: 5, Visits: 60, MeanCells: 300}).Split(0, 0.7, 0.3)
	require.NoError(t, err)
	return Config{Data: parts[0], Attack: "df-small", InputLength: 600, Epochs: 10, Batch: 32, Compute: Compute{Threads: 1}}, parts[1]
}

func train(t testing.TB, cfg Config) *Model {
	t.Helper()
	model, err := Train(t.Context(), cfg)
	require.NoError(t, err)
	return model
}

func test(t testing.TB, model *Model, traces dataset.Set) Result {
	t.Helper()
	result, err := model.Test(t.Context(), traces)
	require.NoError(t, err)
	return result
}

// watched records what a defence is asked to do.
type watched struct {
	defenses.Defense
	mu     sync.Mutex
	copies map[string][]int
}

func (w *watched) Defend(ctx context.Context, traces dataset.Set, draw defenses.Draw) (dataset.Set, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, trace := range traces {
		w.copies[trace.Name] = append(w.copies[trace.Name], draw.Copy)
	}
	return w.Defense.Defend(ctx, traces, draw)
}

func TestRetrainingUndoesPaddingThatFoolsAFixedAttacker(t *testing.T) {
	cfg, unseen := small(t)
	defense := &watched{Defense: defenses.Dump{Overhead: 0.5}, copies: map[string][]int{}}
	defended, _, err := defenses.Apply(t.Context(), defense.Defense, unseen, defenses.Draw{})
	require.NoError(t, err)

	fixed := train(t, cfg)
	assert.True(t, fixed.Report().Learned)
	assert.Empty(t, fixed.Report().RetrainedAgainst)
	assert.Greater(t, test(t, fixed, unseen).Accuracy, 0.85)

	cfg.Defense = defense
	retrained := train(t, cfg)
	assert.Equal(t, "dump", retrained.Report().RetrainedAgainst)
	assert.Greater(t, test(t, retrained, defended).Accuracy, test(t, fixed, defended).Accuracy+0.15)

	drawn := map[int]int{}
	for _, copies := range defense.copies {
		copies = slices.Compact(slices.Sorted(slices.Values(copies))) // the simple attack draws the first again
		assert.Equal(t, []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10}[:len(copies)], copies)
		drawn[len(copies)]++
	}
	assert.Equal(t, map[int]int{10: retrained.Report().TrainingTraces, 1: retrained.Report().ValidationTraces}, drawn)
}

func TestAKnobIsFittedOnTheTrainingTraces(t *testing.T) {
	cfg, _ := small(t)
	var err error
	cfg.Defense, err = defenses.Builtin().Open("front:overhead=0.5")
	require.NoError(t, err)
	cfg.Attack, cfg.Trees = "kfp", 10
	training, _, err := supervised.Split(cfg.Data, 0.1, cfg.Seed)
	require.NoError(t, err)
	_, want, err := defenses.Fit(t.Context(), cfg.Defense, training, defenses.Draw{Copy: 1})
	require.NoError(t, err)
	assert.Equal(t, want, train(t, cfg).Report().FittedSpec)
	assert.Contains(t, want, "front:n=")
}

func TestARunThatFailedIsHeldAgainstASimpleAttack(t *testing.T) {
	cfg, _ := small(t)
	cfg.Epochs, cfg.Rate, cfg.Validation = 1, 1e-9, new(0.3)
	report := train(t, cfg).Report()
	assert.False(t, report.Learned)
	assert.Contains(t, report.Trouble, "a few trees")
}

func TestTheBestEpochIsKept(t *testing.T) {
	cfg, _ := small(t)
	cfg.Epochs, cfg.Validation = 6, new(0.3)
	for i := range cfg.Data { // with meaningless labels, the last epoch is seldom the best
		cfg.Data[i].Site = strconv.Itoa(i % 5)
	}
	model := train(t, cfg)
	report := model.Report()
	assert.False(t, report.Learned)
	_, validation, err := supervised.Split(cfg.Data, 0.3, cfg.Seed)
	require.NoError(t, err)
	accuracy, err := model.accuracy(t.Context(), model, validation)
	require.NoError(t, err)
	assert.Equal(t, report.ValidationAccuracy, accuracy)
	assert.Equal(t, report.Kept[0].ValidationAccuracy, accuracy)
	for _, epoch := range report.Epochs {
		assert.LessOrEqual(t, epoch.ValidationAccuracy, accuracy)
	}
}

func TestASeedRepeatsAFileThatLoadsWhole(t *testing.T) {
	cfg, unseen := small(t)
	cfg.Epochs, cfg.Compute.Threads = 2, 2
	cfg.Data = append(cfg.Data, dataset.Trace{Name: "empty", Site: "0"})
	path := filepath.Join(t.TempDir(), "model")
	saved := func(model *Model) []byte {
		require.NoError(t, model.Save(path, true))
		content, err := os.ReadFile(path)
		require.NoError(t, err)
		return content
	}
	model := train(t, cfg)
	first := saved(model)
	assert.True(t, slices.Equal(first, saved(train(t, cfg))))
	require.ErrorIs(t, model.Save(path, false), os.ErrExist)

	loaded, err := Load(path, cfg.Compute)
	require.NoError(t, err)
	assert.Equal(t, test(t, model, unseen), test(t, loaded, unseen))
	assert.Equal(t, model.Report().Epochs, loaded.Report().Epochs)

	cfg.Seed++
	assert.NotEqual(t, test(t, model, unseen).Logits, test(t, train(t, cfg), unseen).Logits)
}

func TestResultCountsFailedLoadsAndOtherSites(t *testing.T) {
	cfg, unseen := small(t)
	model, err := Untrained(cfg)
	require.NoError(t, err)
	padded := defenses.InsertOutgoing(reference.Trace(0, 45), []int{20})
	traces := dataset.Set{{Site: "0"}, padded, unseen[0], unseen[1], unseen[2], unseen[3]}
	for i, logits := range test(t, model, traces).Logits {
		guess := supervised.Guess(logits)
		traces[i].Site = model.Sites()[(guess+[]int{0, 1, 0, 0, 1, 0}[i])%5]
	}
	traces[5].Site = "elsewhere"
	result := test(t, model, traces)
	assert.Len(t, result.Logits, 6)
	result.Logits, result.TopK, result.Sites, result.Confusion = nil, nil, nil, nil
	assert.Equal(t, Result{Accuracy: 0.6, Correct: 3, Traces: 5, FailedLoads: 2, AccuracyWithoutFailed: 2.0 / 3, OtherSites: 1}, result)

	_, err = model.Test(t.Context(), traces[5:])
	assert.ErrorContains(t, err, "none of the 1 traces")
}

func TestBadInputIsNamed(t *testing.T) {
	good, _ := small(t)
	for want, spoil := range map[string]func(*Config){
		"no traces":                        func(c *Config) { c.Data = nil },
		`one class, "0"`:                   func(c *Config) { c.Data = c.Data.BySite()["0"] },
		"choose one of aligned":            func(c *Config) { c.Attack = "dg" },
		"epochs: -1 is out":                func(c *Config) { c.Epochs = -1 },
		"rate: NaN is out":                 func(c *Config) { c.Rate = math.NaN() },
		"input-length: 10 is out":          func(c *Config) { c.InputLength = 10 },
		`has no variant "artifact"`:        func(c *Config) { c.Attack, c.Variant = "tiktok", artifact },
		`cannot take "times"`:              func(c *Config) { c.Attack, c.Input = "netclr", signedTimes },
		"has no pre-training":              func(c *Config) { c.Pretraining = c.Data },
		"although others have times":       func(c *Config) { c.Attack, c.Data = "aligned", append(withoutTimes(c.Data[:1]), c.Data[1:]...) },
		"two traces of one monitored site": func(c *Config) { c.Attack, c.Shots = "tf", 1 },
		"batch times input-length":         func(c *Config) { c.Batch, c.InputLength = 4096, 100_000 },
		`"odd"`: func(c *Config) {
			c.Data = append(c.Data, dataset.Trace{Name: "odd", Site: "0", Directions: []dataset.Direction{3}})
		},
	} {
		cfg := good
		spoil(&cfg)
		_, err := Train(t.Context(), cfg)
		require.ErrorContains(t, err, want)
	}

	path := filepath.Join(t.TempDir(), "agent")
	require.NoError(t, modelfile.Write(path, false, modelfile.File{Kind: "frugal"}))
	_, err := Load(path, Compute{})
	assert.ErrorContains(t, err, `kind "frugal"`)
}

func TestCancellationStopsTraining(t *testing.T) {
	cfg, _ := small(t)
	ctx, cancel := context.WithCancel(t.Context())
	epochs := 0
	cfg.Progress = func(Epoch) { epochs++; cancel() }
	_, err := Train(ctx, cfg)
	require.ErrorIs(t, err, context.Canceled)
	assert.Equal(t, 1, epochs)
}

func TestTheShortestInputAndTheFewestTracesWork(t *testing.T) {
	cfg, _ := small(t)
	cfg.Data, cfg.Attack, cfg.InputLength, cfg.Epochs = dataset.Set{cfg.Data[0], cfg.Data[len(cfg.Data)-1]}, "df", 500, 1
	report := train(t, cfg).Report()
	assert.Equal(t, []int{2, 0}, []int{report.TrainingTraces, report.ValidationTraces})
}
