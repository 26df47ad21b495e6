package deep

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/parallel"
	"github.com/frugal-wf/frugal/internal/seed"
)

type embedFunc struct {
	name  string
	embed func(Fold) (Embedded, error)
}

func (e embedFunc) Name() string                                         { return e.name }
func (e embedFunc) Embed(_ context.Context, fold Fold) (Embedded, error) { return e.embed(fold) }

// byLength returns sites whose traces have 1, 2, 3 and 4 cells. A trace's time tells it from the others.
func byLength(visits int) (traces dataset.Set) {
	for i := range 4 * visits {
		traces = append(traces, dataset.Trace{
			Name: string(rune('A' + i)), Site: "abcd"[i%4:][:1],
			Directions: slices.Repeat([]dataset.Direction{dataset.Incoming}, 1+i%4), Times: slices.Repeat([]float64{float64(i)}, 1+i%4),
		})
	}
	return traces
}

func feature(name string, of func(dataset.Trace) int) embedFunc {
	return embedFunc{name, func(fold Fold) (e Embedded, _ error) {
		for _, trace := range fold.HeldOut {
			e.Rows = append(e.Rows, []float32{float32(of(trace))})
		}
		return e, nil
	}}
}

var (
	blind  = feature("blind", func(dataset.Trace) int { return 0 })
	parity = feature("parity", func(t dataset.Trace) int { return t.Len() % 2 })
	length = feature("length", dataset.Trace.Len)
)

func mustEstimate(t *testing.T, cfg Config) Result {
	t.Helper()
	cfg.Compute.Threads = 1
	result, err := Estimate(t.Context(), cfg)
	require.NoError(t, err)
	return result
}

func TestKeepsTheStrongestEmbedding(t *testing.T) {
	result := mustEstimate(t, Config{Data: byLength(400), Embeddings: []Embedding{blind, parity}})
	assert.InDelta(t, 1, result.MIBits, 0.01)
	assert.InDelta(t, 0.5, result.NNError, 1e-9)
	assert.InDelta(t, 0.75, result.Embeddings[0].BER, 1e-6)
	assert.InDelta(t, result.Embeddings[1].BER, result.BER, 1e-12)
	assert.Nil(t, result.AttackError)
	assert.Equal(t, 400, result.Sites[2].Traces)
	assert.Equal(t, "parity", result.CurveEmbedding)
	assert.Equal(t, []int{400, 800, 1600}, []int{result.Points[0].Traces, result.Points[1].Traces, result.Points[2].Traces})
	assert.True(t, result.Settled)
	assert.True(t, result.Bounds.Consistent)
}

func TestEachTraceIsHeldOutOnceAndUnseen(t *testing.T) {
	defense, err := defenses.Builtin().Open("random:overhead=1")
	require.NoError(t, err)
	heldOut := make(map[float64]int)
	spy := embedFunc{"spy", func(fold Fold) (Embedded, error) {
		trained := make(map[float64]bool)
		for i, trace := range fold.Training {
			trained[trace.Times[0]] = true
			assert.Nil(t, trace.Dummy)
			assert.Equal(t, fold.Undefended[i].Name, trace.Name)
			assert.Equal(t, 2*fold.Undefended[i].Len(), trace.Len())
		}
		for _, trace := range fold.HeldOut {
			heldOut[trace.Times[0]]++
			assert.False(t, trained[trace.Times[0]])
			assert.Equal(t, dataset.Trace{Directions: trace.Directions, Times: trace.Times}, trace)
			assert.Contains(t, trace.Directions, dataset.Outgoing)
		}
		return length.embed(fold)
	}}
	result := mustEstimate(t, Config{Data: byLength(63), Defense: defense, Embeddings: []Embedding{spy}, SkipCurve: true})
	assert.Len(t, heldOut, 4*63)
	for _, count := range heldOut {
		require.Equal(t, 1, count)
	}
	assert.InDelta(t, 1, result.Defense.BandwidthOverhead, 1e-9)
	assert.False(t, result.Settled)
}

func TestBayesErrorIsNeverAboveAnAttacks(t *testing.T) {
	// The attack is always right, but by so little that its probabilities, as features, are noise.
	lucky := embedFunc{"lucky", func(fold Fold) (e Embedded, _ error) {
		rng := seed.New(fold.Seed, "lucky", 0)
		for _, trace := range fold.HeldOut {
			logits := make([]float32, 4)
			logits[trace.Len()-1] = 1e-12 * (1 + rng.Float32())
			e.Logits = append(e.Logits, logits)
		}
		return e, nil
	}}
	traces := byLength(60)
	for i := 3; i < len(traces); i += 4 {
		traces[i].Site = dataset.Unmonitored
	}
	result := mustEstimate(t, Config{Data: traces, Embeddings: []Embedding{blind, lucky}, BaseRate: 0.1})
	assert.InDelta(t, 0.75, result.NNError, 1e-9)
	assert.Zero(t, *result.AttackError)
	assert.Zero(t, result.BER)
	assert.Zero(t, result.OpenWorld.BER)
	assert.InDelta(t, 0.1, result.OpenWorld.GuessError, 1e-9)
	assert.InDelta(t, 2, result.MIBits, 1e-9, "an attack that is always right proves the whole leak")
}

func TestResumes(t *testing.T) {
	trainings, failAt := 0, 3
	counted := embedFunc{"counted", func(fold Fold) (Embedded, error) {
		if trainings++; trainings == failAt {
			return Embedded{}, errors.New("power cut")
		}
		return parity.embed(fold)
	}}
	cfg := Config{Data: byLength(60), Embeddings: []Embedding{counted}, Dir: filepath.Join(t.TempDir(), "work"), Jobs: 1}
	_, err := Estimate(t.Context(), cfg)
	require.ErrorContains(t, err, "embedding counted, fold 3: power cut")
	resumed := mustEstimate(t, cfg)
	assert.Equal(t, 1+5+1, trainings, "one that failed, the folds and the curve")
	assert.Equal(t, resumed, mustEstimate(t, cfg))
	assert.Equal(t, 7, trainings)

	files, err := filepath.Glob(filepath.Join(cfg.Dir, "fold2*"))
	require.NoError(t, err)
	content, err := os.ReadFile(files[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(files[0], []byte(strings.Replace(string(content), `"ber":0`, `"ber":1`, 1)), 0o666))
	_, err = Estimate(t.Context(), cfg)
	require.ErrorContains(t, err, "is damaged")

	cfg.Data[0].Times[0] = 0.5
	mustEstimate(t, cfg)
	assert.Equal(t, 7+6, trainings, "other traces share no work")
}

func TestFailedLoadsDoNotPassForSecurity(t *testing.T) {
	traces := byLength(70)
	for i := range traces {
		// Every site has five failed loads, but d has fifteen.
		if visit := i / 4; visit >= 15 || visit >= 5 && i%4 != 3 {
			traces[i].Directions, traces[i].Times = slices.Repeat(traces[i].Directions, dataset.MinCells), nil
		} else {
			traces[i].Directions, traces[i].Times = []dataset.Direction{dataset.Outgoing}, nil
		}
	}
	result := mustEstimate(t, Config{Data: traces, Embeddings: []Embedding{length}})
	assert.Zero(t, result.BER)
	assert.Equal(t, LeftOut{FailedLoads: 30, Sites: []string{"d"}}, result.LeftOut)
	assert.Equal(t, []int{3, 65}, []int{len(result.Sites), result.Sites[0].Traces})

	_, _, err := Usable(slices.DeleteFunc(traces, func(t dataset.Trace) bool { return t.Site < "c" }))
	require.ErrorContains(t, err, `site "d": 15 of its 70 loads failed`)
}

func TestRunsSideBySideShareTheirTrainings(t *testing.T) {
	var trainings atomic.Int32
	counted := embedFunc{"counted", func(fold Fold) (Embedded, error) {
		trainings.Add(1)
		return parity.embed(fold)
	}}
	cfg := Config{Data: byLength(60), Embeddings: []Embedding{counted}, Dir: t.TempDir(), Jobs: 3}
	var results [4]Result
	require.NoError(t, parallel.For(t.Context(), len(results), len(results), func(i int) (err error) {
		results[i], err = Estimate(t.Context(), cfg)
		return err
	}))
	assert.EqualValues(t, 5+1, trainings.Load())
	assert.Equal(t, results[0], results[3])
	cfg.Dir, cfg.Jobs = "", 1
	assert.Equal(t, mustEstimate(t, cfg).Result, results[0].Result)
}

func TestNamed(t *testing.T) {
	timed, untimed := byLength(1), dataset.Set{{Directions: []dataset.Direction{1}}}
	names := func(traces dataset.Set, given ...string) (names []string) {
		embeddings, err := Named(given, 0, traces)
		if err != nil {
			return []string{err.Error()}
		}
		for _, e := range embeddings {
			names = append(names, e.Name())
		}
		return names
	}
	assert.Equal(t, []string{"aligned", "kfp"}, names(timed))
	assert.Equal(t, []string{"aligned"}, names(untimed))
	assert.Equal(t, []string{"df:directions", "df:times", "tf:times", "rf"}, names(timed, "df", "tf:times", "rf"))
	assert.Equal(t, []string{"varcnn:directions"}, names(untimed, "varcnn"))
	assert.Contains(t, names(untimed, "kfp")[0], "needs times")
	assert.Contains(t, names(untimed, "df:times")[0], "needs times")
	assert.Contains(t, names(timed, "kfp:times")[0], "unknown embedding")
	assert.Contains(t, names(timed, "svm")[0], "unknown attack")
}

func TestBuiltInEmbeddings(t *testing.T) {
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 2, Visits: MinTraces, MeanCells: 150})
	embeddings, err := Named(nil, 1, traces)
	require.NoError(t, err)
	for attack, input := range map[string]string{"df": "times", "awf": "directions", "varcnn": "times", "tf": "directions"} {
		embeddings = append(embeddings, FromAttack(attacks.Config{Attack: attack, Input: input, InputLength: 500, Epochs: 1}))
	}
	result := mustEstimate(t, Config{Data: traces, Embeddings: embeddings, Folds: 1, SkipCurve: true})
	require.Len(t, result.Embeddings, 6)
	for _, e := range result.Embeddings {
		assert.LessOrEqual(t, result.BER, *e.AttackError, e.Name)
		assert.Positive(t, e.MIBits, e.Name)
	}
	assert.Less(t, result.BER, 0.1)
}

// measuring is an attack that always gives the same answer, but whose embedding is a trace's length.
type measuring struct{}

func (measuring) Name() string { return "measuring" }

func (m measuring) Fit(context.Context, attacks.Task) (attacks.Classifier, error) { return m, nil }

func (measuring) Logits(_ context.Context, traces dataset.Set) ([][]float32, error) {
	return slices.Repeat([][]float32{make([]float32, 4)}, len(traces)), nil
}

func (measuring) Embed(_ context.Context, traces dataset.Set) ([][]float32, error) {
	embedded, err := length.embed(Fold{HeldOut: traces})
	return embedded.Rows, err
}

func TestAnAttackFromOutsideLendsItsEmbedding(t *testing.T) {
	result := mustEstimate(t, Config{Data: byLength(60), Embeddings: []Embedding{FromAttack(attacks.Config{Custom: measuring{}})}, Folds: 1})
	assert.Equal(t, 0.75, *result.AttackError)
	assert.Zero(t, result.BER)
}

func TestErrorsComeEarlyAndNameTheCause(t *testing.T) {
	giving := func(e Embedded) []Embedding {
		return []Embedding{embedFunc{"own", func(Fold) (Embedded, error) { return e, nil }}}
	}
	traces := byLength(60)
	for want, cfg := range map[string]Config{
		`too few traces of site "a": it has 59`: {Data: traces[1:]},
		"at least 2 sites":                      {},
		"two traces are named":                  {Data: slices.Concat(traces, traces), Defense: defenses.PerTrace("own", nil)},
		"folds is 6":                            {Data: traces, Folds: 6},
		"unknown distance":                      {Data: traces, Distance: "l1"},
		"blind is given twice":                  {Data: traces, Embeddings: []Embedding{blind, blind}},
		"neither rows nor logits":               {Data: traces, Embeddings: giving(Embedded{})},
		"1 rows for 48 traces":                  {Data: traces, Embeddings: giving(Embedded{Rows: [][]float32{{1}}})},
		"not 4 finite values":                   {Data: traces, Embeddings: giving(Embedded{Logits: make([][]float32, 48)})},
	} {
		_, err := Estimate(t.Context(), cfg)
		require.ErrorContains(t, err, want)
	}
}
