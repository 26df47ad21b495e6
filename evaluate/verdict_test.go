package evaluate

import (
	"context"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
)

func TestTheDefaultAttackFindsAPlantedLeakAndAPlantedPerfectDefence(t *testing.T) {
	r := mustRun(t, Config{
		Data: sized(3, 160, 6), Defenses: []string{"telltale", "perfect"}, Catalogue: offering(telltale, perfect),
		Epochs: 1, Dir: t.TempDir(), Compute: attacks.Compute{Threads: 2},
	})
	leaky, safe := r.Defenses[0], r.Defenses[1]
	assert.Equal(t, "aligned", leaky.BestAttack)
	assert.InDelta(t, 1.0/3, r.Chance, 1e-9)

	assert.Equal(t, Leaks, leaky.Grade, leaky.Verdict)
	assert.Contains(t, r.Verdict, "safer to use no defence than to use telltale")
	assert.Less(t, leaky.BER, 0.01)
	assert.InDelta(t, leaky.EntropyBits, leaky.MIBits, 0.05)
	assert.Less(t, leaky.Best().Fixed.High, leaky.Low, "only retraining shows the leak")

	assert.Equal(t, AtChance, safe.Grade, safe.Verdict)
	assert.InDelta(t, r.Chance, safe.Accuracy, 1e-9)
	assert.InDelta(t, 1-r.Chance, safe.BER, 0.05)
	assert.Less(t, safe.MIBits, 0.05)
	assert.Greater(t, *safe.MeanDelaySeconds, 90.0)
	assert.Equal(t, "the whole trace", safe.Told)
	assert.Empty(t, noticeOf(r, AttackFailed), "failing against a perfect defence is no failure")
}

func TestAnAttackThatFailsDoesNotPassForAPerfectDefence(t *testing.T) {
	cfg := quick(t, "random")
	cfg.OwnAttacks = []attacks.Attack{&counter{blindIfDefended: true}}
	r := mustRun(t, cfg)
	assert.Equal(t, r.Chance, r.Defenses[0].Accuracy)
	assert.Equal(t, Inconclusive, r.Defenses[0].Grade)
	assert.Contains(t, noticeOf(r, AttackFailed), "a few trees")
	assert.Contains(t, r.Verdict, "cannot judge random")

	cfg.Attacks = []string{forest}
	r = mustRun(t, cfg)
	assert.Equal(t, forest, r.Defenses[0].BestAttack, "the headline is the best attack's")
	assert.Equal(t, NoEffect, r.Defenses[0].Grade)
}

func TestAnAttackThatSimpleTreesBeatIsNoticed(t *testing.T) {
	// It gives two of the four sites one length, and leaves their incoming cells as they are.
	cfg := quick(t, "pair")
	cfg.Data, cfg.Catalogue = sized(4, 100, 20), offering(padding("pair", func(t dataset.Trace) int { return map[string]int{"0": 20}[t.Site] }))
	r := mustRun(t, cfg)
	assert.Equal(t, Weak, r.Defenses[0].Grade)
	assert.Contains(t, noticeOf(r, WeakAttack), Percent(1))
}

func TestAControlNearChanceJudgesNothingButALeak(t *testing.T) {
	cfg := quick(t, "perfect", "telltale")
	cfg.Data, cfg.Catalogue = sized(4, 40, 0), offering(perfect, telltale)
	r := mustRun(t, cfg)
	assert.NotEmpty(t, noticeOf(r, ControlNearChance))
	assert.Equal(t, Inconclusive, r.Defenses[0].Grade)
	assert.Equal(t, Leaks, r.Defenses[1].Grade)
}

func TestGrades(t *testing.T) {
	on := func(accuracy, traces float64) Score { return scoreOf([]float64{accuracy}, traces) }
	for want, accuracy := range map[Grade]float64{Leaks: 0.99, NoEffect: 0.88, Weak: 0.6, Partial: 0.3, AtChance: 0.11} {
		assert.Equal(t, want, grade(on(accuracy, 1000), on(0.9, 1000), 0.1, false))
	}
	assert.Equal(t, Inconclusive, grade(on(0.25, 4), on(1, 4), 0.25, false), "four traces show nothing")
}

func TestFalseAlarmsDoNotHideNamedSites(t *testing.T) {
	graded := func(right int) Grade {
		f := finding{Entry: Entry{Score: scoreOf([]float64{0.8}, 1000), Sites: []attacks.SiteResult{
			{Site: "a", Traces: 100, Correct: right, Guessed: 100}, {Site: "b", Traces: 100}, {Site: dataset.Unmonitored, Traces: 800, Guessed: 900},
		}}}
		r := Results{Chance: 0.8, Control: Entry{Score: scoreOf([]float64{0.99}, 1000)}, Settings: Config{Repeats: 1}}
		r.judge(&f, false)
		return f.Grade
	}
	assert.Equal(t, Partial, graded(50))
	assert.Equal(t, AtChance, graded(10))
}

func TestIntervals(t *testing.T) {
	low, high := wilson(81.0/263, 263) // the first example of Newcombe, Statistics in Medicine 17 (1998)
	assert.InDelta(t, 0.2553, low, 1e-4)
	assert.InDelta(t, 0.3662, high, 1e-4)

	one := scoreOf([]float64{0.5}, 100)
	assert.Equal(t, one.Low, scoreOf([]float64{0.5, 0.5, 0.5}, 100).Low, "repeats share traces")
	assert.InDelta(t, 0.5-4.3027*0.1/1.7321, scoreOf([]float64{0.4, 0.5, 0.6}, 100).Low, 1e-3)
}

func TestTracesThatWouldBendTheScoreAreLeftOut(t *testing.T) {
	cfg := quick(t, "random")
	cfg.Data, cfg.Test = nil, nil
	for i, trace := range sized(4, 40, 20) {
		if i%40 < 30 {
			cfg.Data = append(cfg.Data, trace)
		} else {
			cfg.Test = append(cfg.Test, trace)
		}
	}
	copied, stranger := cfg.Data[0], cfg.Test[0]
	copied.Name, stranger.Name, stranger.Site = "copy", "stranger", "elsewhere"
	cfg.Test = append(cfg.Test, copied, stranger, dataset.Trace{Name: "failed", Site: "3", Times: []float64{}})
	r := mustRun(t, cfg)
	assert.Equal(t, 40, r.Data.Test)
	assert.Equal(t, 1.0, r.Control.Accuracy)
	assert.Contains(t, noticeOf(r, DuplicateTraces), "(1)")
	assert.Contains(t, noticeOf(r, OtherSites), "(1)")
	assert.Contains(t, noticeOf(r, FailedLoads), "1 left out")

	cfg.Test = slices.Clone(cfg.Data)
	_, err := Run(t.Context(), cfg)
	assert.ErrorContains(t, err, "120 are also among the training traces")
}

func TestCellsPastAnInputAreNoticed(t *testing.T) {
	cfg := quick(t, "shift")
	cfg.Attacks, cfg.OwnAttacks = []string{forest + ",input-length=500"}, nil
	cfg.Catalogue = offering(padding("shift", func(dataset.Trace) int { return 500 }))
	r := mustRun(t, cfg)
	assert.Zero(t, r.Control.Best().CutShare)
	require.Equal(t, 1.0, r.Defenses[0].Best().CutShare)
	assert.Contains(t, noticeOf(r, CellsCutOff), Percent(1))
	assert.Equal(t, Inconclusive, r.Defenses[0].Grade)
}

// unembeddable is a counter whose embedding fails.
type unembeddable struct {
	*counter
	attacks.Classifier
}

func (u unembeddable) Fit(ctx context.Context, task attacks.Task) (_ attacks.Classifier, err error) {
	u.Classifier, err = u.counter.Fit(ctx, task)
	return u, err
}

func (unembeddable) Embed(context.Context, dataset.Set) ([][]float32, error) {
	return nil, assert.AnError
}

func TestAnEmbeddingThatFailsDoesNotPassForASmallLeak(t *testing.T) {
	cfg := quick(t)
	cfg.OwnAttacks = []attacks.Attack{unembeddable{counter: &counter{}}}
	_, err := Run(t.Context(), cfg)
	assert.ErrorIs(t, err, assert.AnError)
}
