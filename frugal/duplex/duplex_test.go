package duplex

import (
	"context"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/libtorch/torchtest"
	"github.com/frugal-wf/frugal/internal/pacing"
	"github.com/frugal-wf/frugal/online"
)

func TestMain(m *testing.M) { torchtest.Main(m) }

var (
	synthetic = dataset.Synthetic(dataset.SyntheticConfig{Sites: 4, Visits: 8})
	oneCore   = attacks.Compute{Threads: 1}
)

// certain returns a run whose policy has random weights, so large that it leaves no choice to chance.
func certain(t *testing.T, cfg Config) *trainer {
	cfg.Compute = oneCore
	run, err := newTrainer(synthetic, cfg)
	require.NoError(t, err)
	rng := rand.New(rand.NewPCG(1, 2))
	require.NoError(t, run.engine.Run(func(s *cgo.Scope) {
		for _, a := range run.policy {
			last := a.weights[len(a.weights)-2].Tensor
			values := make([]float32, cgo.Count(last.Shape()))
			// Only the lower levels have a say, so that queues build up.
			for i := range values[:16*run.cfg.Width] {
				values[i] = float32(1e9 * rng.NormFloat64())
			}
			s.CopyInPlace(s.Constant(last), cgo.From(s, values, last.Shape()...))
		}
	}))
	return run
}

// rollOut plays each load once as it was recorded.
func rollOut(t *testing.T, run *trainer, propagate bool) (b batch, shares costs) {
	b.episodes = make([]episode, len(run.loads))
	for i, l := range run.loads {
		b.episodes[i].start(newScript(l, unvaried, propagate), run.rules)
	}
	require.NoError(t, run.engine.Run(func(s *cgo.Scope) { b.play(s, run.policy, rand.New(rand.NewPCG(3, 4))) }))
	var sums budget
	for i := range b.episodes {
		sums.record(&b.episodes[i])
	}
	for kind := range shares {
		shares[kind] = sums.recent(kind)
	}
	return b, shares
}

func simulate(t *testing.T, run *trainer, link defenses.Link) (dataset.Set, defenses.Costs) {
	defense, err := run.export()
	require.NoError(t, err)
	defended, measured, err := defenses.Apply(t.Context(), defense, synthetic, defenses.Draw{Link: link})
	require.NoError(t, err)
	return defended, measured
}

func TestARolloutIsWhatTheSimulatorDoes(t *testing.T) {
	for _, cfg := range []Config{{}, {Rules: online.DuplexRules{Epoch: 0.5, MaxWait: new(2.0), Follow: new(0.25)}}, {Delay: new(0.0)}} {
		run := certain(t, cfg)
		b, shares := rollOut(t, run, false)
		defended, measured := simulate(t, run, defenses.Link{})
		for i, trace := range defended {
			want := 0
			for _, cells := range b.episodes[i].sides[bridge].sent {
				want += cells
			}
			assert.Len(t, slices.DeleteFunc(slices.Clone(trace.Directions), func(d dataset.Direction) bool { return d == dataset.Outgoing }), want)
		}
		tolerance := 0.001
		if run.rules.Eager() {
			tolerance = 0.03 // the client hears scattered dummies a little later
		}
		assert.InEpsilon(t, measured.BandwidthOverhead, shares[bandwidth], tolerance)
		assert.InDelta(t, measured.MeanDelaySeconds, shares[delay], tickSeconds/2)
		assert.InDelta(t, measured.TimeOverhead, shares[overtime], 0.01)
	}
}

func TestARolloutPropagatesDelaysMuchAsTheSimulatorDoes(t *testing.T) {
	run, err := newTrainer(synthetic, Config{Compute: oneCore, Rules: online.DuplexRules{MaxWait: new(2.0)}})
	require.NoError(t, err)
	_, shares := rollOut(t, run, true)
	_, plain := simulate(t, run, defenses.Link{})
	_, measured := simulate(t, run, defenses.Link{Latency: defenses.TorLatency, Propagate: true})
	assert.Greater(t, measured.TimeOverhead, 3*plain.TimeOverhead)
	assert.InEpsilon(t, measured.TimeOverhead, shares[slowdown], 0.2)
}

// twoSizes has two sites that differ only in size. Sending 256 cells a second for a few seconds hides which is which.
func twoSizes() (traces dataset.Set) {
	for i := range 20 {
		cells := 150 + 250*(i%2)
		t := dataset.Trace{Name: fmt.Sprint(i), Site: fmt.Sprint(i % 2), Directions: slices.Repeat([]dataset.Direction{dataset.Incoming}, cells)}
		t.Directions[0] = dataset.Outgoing
		for cell := range cells {
			t.Times = append(t.Times, 2*float64(cell)/float64(cells))
		}
		traces = append(traces, t)
	}
	return traces
}

func TestAPolicyHidesWhatItsBudgetAllows(t *testing.T) {
	accuracy := func(overhead float64) float64 {
		cfg := Config{Overhead: overhead, Delay: new(1.0), TimeOverhead: 1, Slowdown: 10, Updates: 150, Width: 16, Rate: 0.01, Compute: oneCore}
		_, report, err := Train(t.Context(), twoSizes(), cfg)
		require.NoError(t, err)
		assert.Less(t, report.BandwidthOverhead, 1.3*overhead)
		return report.ClassifierAccuracy
	}
	assert.Less(t, accuracy(3), 0.65)
	assert.Greater(t, accuracy(0.2), 0.75)
}

func TestASeedFixesThePolicy(t *testing.T) {
	digest := func(seed uint64) [32]byte {
		run, err := newTrainer(synthetic, Config{Seed: seed, Compute: oneCore})
		require.NoError(t, err)
		require.NoError(t, run.update(t.Context()))
		defense, err := run.export()
		require.NoError(t, err)
		return defense.Digest()
	}
	first := digest(1)
	assert.Equal(t, first, digest(1))
	assert.NotEqual(t, first, digest(2))
}

// A budget that so short a run cannot meet takes it through every extra round.
func TestResumingChangesNothing(t *testing.T) {
	traces, cfg := twoSizes()[:2], Config{Overhead: 0.1, Updates: 3, Width: 4, Compute: oneCore}
	want, wantReport, err := Train(t.Context(), traces, cfg)
	require.NoError(t, err)
	require.Equal(t, 8, wantReport.Updates)

	cfg.Checkpoint = filepath.Join(t.TempDir(), "checkpoint")
	var updates []int
	for _, stopAt := range []int{1, 3, 6} {
		ctx, cancel := context.WithCancel(t.Context())
		cfg.Progress = func(p Progress) {
			if updates = append(updates, p.Done); p.Done == stopAt {
				cancel()
			}
		}
		_, _, err := Train(ctx, traces, cfg)
		require.ErrorIs(t, err, context.Canceled)
	}
	// A run that is killed leaves what it last saved: here, its last update.
	cfg.CheckpointEvery = time.Nanosecond
	for range 2 {
		got, report, err := Train(t.Context(), traces, cfg)
		require.NoError(t, err)
		assert.Equal(t, want.Digest(), got.Digest())
		assert.Equal(t, wantReport, report)
	}
	assert.Equal(t, []int{1, 2, 3, 4, 5, 6, 7, 8}, updates)
}

func TestAStoredCheckpointResumesOnlyItsOwnRun(t *testing.T) {
	stored, err := os.ReadFile("../../testdata/stored/duplex-checkpoint-v1.model")
	require.NoError(t, err)
	traces := twoSizes()[:2]
	cfg := Config{Overhead: 10, Delay: new(0.0), Updates: 2, Width: 4, Compute: oneCore, Checkpoint: filepath.Join(t.TempDir(), "checkpoint")}
	require.NoError(t, os.WriteFile(cfg.Checkpoint, stored, 0o666))

	other, later := cfg, twoSizes()[:2]
	other.Overhead, other.Rules.Epoch, other.Seed = 9, 2, 4
	later[1].Times[399]++
	_, _, err = Train(t.Context(), later, other)
	require.ErrorContains(t, err, "overhead 10, not 9 and epoch 1, not 2 and seed 0, not 4 and other data")
	kept, err := os.ReadFile(cfg.Checkpoint)
	require.NoError(t, err)
	assert.True(t, slices.Equal(stored, kept))

	var updates []int
	cfg.Progress = func(p Progress) { updates = append(updates, p.Done) }
	_, _, err = Train(t.Context(), traces, cfg)
	require.NoError(t, err)
	assert.Equal(t, []int{2}, updates)
}

func TestTheRewardIsTheLeak(t *testing.T) {
	logs := []float64{math.Log(0.6), math.Log(0.2), math.Log(0.2), -100}
	assert.InDelta(t, -math.Log(0.6), leakReward(1, 4)(logs, 0), 1e-9)
	assert.InDelta(t, -math.Log(0.6), leakReward(1+1e-6, 4)(logs, 0), 1e-4)
	assert.InDelta(t, 2*(1-0.6/math.Sqrt(0.44)), leakReward(2, 4)(logs, 0), 1e-9)
}

func TestPricesFollowTheExcess(t *testing.T) {
	run, err := newTrainer(synthetic, Config{})
	require.NoError(t, err)
	b := run.budget
	b.base, b.spent = costs{1, 1, 1, 1}, b.aims
	before := b.prices()
	b.spent[bandwidth], b.spent[delay] = 1, 1
	b.adjust()
	assert.Greater(t, b.prices()[bandwidth], before[bandwidth])
	assert.Less(t, b.prices()[delay], before[delay])

	assert.False(t, b.tighten(b.aims))
	assert.True(t, b.allows(b.limits))
	assert.True(t, b.tighten(b.limits), "no margin is left")
	assert.False(t, b.allows(costs{delay: 1.51}))
}

func TestBadInputIsExplained(t *testing.T) {
	untimed := slices.Clone(synthetic)
	untimed[3].Times = nil
	_, _, err := Train(t.Context(), untimed, Config{})
	require.ErrorIs(t, err, defenses.ErrNeedsTimes)
	oneSite := slices.DeleteFunc(slices.Clone(synthetic), func(t dataset.Trace) bool { return t.Site != synthetic[0].Site })
	for _, traces := range []dataset.Set{nil, oneSite} {
		_, _, err = Train(t.Context(), traces, Config{})
		require.ErrorContains(t, err, "two or more")
	}
	for want, cfg := range map[string]Config{
		"overhead: 80 is out of range": {Overhead: 80},
		"must both be 0":               {Rules: online.DuplexRules{MaxWait: new(0.0)}},
		"not a multiple":               {Rules: online.DuplexRules{Epoch: 1 + pacing.SlotSeconds/2}},
	} {
		_, _, err = Train(t.Context(), synthetic, cfg)
		require.ErrorContains(t, err, want)
	}
	ctx, cancel := context.WithCancel(t.Context())
	_, _, err = Train(ctx, synthetic, Config{Progress: func(Progress) { cancel() }})
	assert.ErrorIs(t, err, context.Canceled)
}
