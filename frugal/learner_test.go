package frugal

import (
	"math"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/reference"
)

func newLearner(t *testing.T, cfg Config) *Learner {
	t.Helper()
	learner, err := NewLearner(untrainedAgent(t, cfg))
	require.NoError(t, err)
	return learner
}

// Three updates in a row also check each gradient, the order of the steps and the target critics' refresh.
func TestUpdatesMatchPyTorch(t *testing.T) {
	transition := func(number, cells int, blocks []int, before, reward float64, remaining int) Transition {
		step := Transition{
			Before: reference.Trace(number, cells), After: reference.Trace(number+10, cells+len(blocks)),
			RewardBefore: before, Reward: reward, Remaining: remaining,
		}
		for _, block := range blocks {
			step.Action = append(step.Action, Insertion{50*block + 7, 1})
		}
		return step
	}
	batch := []Transition{
		transition(0, 120, []int{1, 0}, 0.5, 0.75, 7), transition(1, 480, []int{3, 8}, 2, 1.5, 40), transition(2, 700, []int{9}, 1, 3, 0),
	}
	answers := reference.Answers[map[string][]Losses](t, "updates.json")
	for recipe, knots := range map[string]*int{"paper": nil, "tuned": new(4)} {
		l := newLearner(t, Config{
			Recipe: recipe, InputLength: 500, BlockSize: 50, BlocksPerStep: 2, Hidden: 6, CriticKnots: knots,
			ActorRate: 0.01, CriticRate: 0.01, AlphaRate: 0.01, Tau: 0.5, TargetEvery: 1,
		})
		reference.Fill(t, l.agent.engine, slices.Concat(l.agent.encoder.weights.Under("encoder."), l.agent.actor.weights.Under("actor."), l.criticWeights()))
		require.Len(t, answers[recipe], 3)
		for i, want := range answers[recipe] {
			require.NoError(t, l.agent.run(func(s *cgo.Scope) {
				list := func(l Losses) []float64 {
					return []float64{l.Critic1, l.Critic2, l.Actor, l.Temperature, l.Alpha, l.Entropy}
				}
				assert.InEpsilonSlice(t, list(want), list(l.update(s, batch)), 1e-3, "%s, update %d", recipe, i+1)
			}))
		}
	}
}

func TestSumCombinesTheChosenBlocksWhole(t *testing.T) {
	l := newLearner(t, Config{BlocksPerStep: 3, Combine: "sum"})
	require.NoError(t, l.agent.run(func(s *cgo.Scope) {
		blocks, shares := l.chosenBlocks(s, []Transition{{Action: Action{{14, 1}, {35, 2}}}})
		assert.Equal(t, []int64{2, 7, 0}, cgo.Read[int64](blocks))
		assert.Equal(t, []float64{1, 1, 0}, cgo.Read[float64](shares))
	}))
}

func TestReplayKeepsTheLatestTransitions(t *testing.T) {
	ring := newReplay(&Config{InputLength: 503, BlockSize: 5, BlocksPerStep: 2, Replay: 3})
	transition := func(i, limit int) Transition {
		return Transition{
			Before: reference.Trace(i, min(123*i, limit)), After: reference.Trace(i+1, min(123*i+1, limit)),
			Action: Action{{At: i}, {At: 400 + i}}[:1+i%2], Reward: float64(i) / 4, RewardBefore: -1.5, Remaining: i,
		}
	}
	for i := range 6 {
		ring.add(transition(i, 9999))
	}
	seen := map[int]bool{}
	for _, got := range ring.sample(50, stream(1)) {
		assert.Equal(t, transition(got.Remaining, 500), got)
		seen[got.Remaining] = true
	}
	assert.Equal(t, map[int]bool{3: true, 4: true, 5: true}, seen)
	assert.Len(t, ring.records, 3*ring.recordBytes())
}

func TestBadTransitionsAreRefused(t *testing.T) {
	l := newLearner(t, Config{})
	trace := reference.Trace(0, 22)
	for want, step := range map[string]Transition{
		"has 0 insertions":   {Before: trace},
		"has 6 insertions":   {Before: trace, Action: make(Action, 6)},
		"outside the blocks": {Before: trace, Action: Action{{20, 1}}},
		"must be finite":     {Before: trace, Action: Action{{0, 1}}, Reward: math.Inf(1)},
	} {
		require.ErrorContains(t, l.Remember(step), want)
	}
	_, err := l.Update()
	assert.ErrorContains(t, err, "more than one batch")
}

// The planted answer: only dummies among a trace's cells 100 to 199 count. No Env takes part.
func TestTheLearnerFindsAPlantedPlace(t *testing.T) {
	const from, to = 100, 200
	cfg := tiny()
	cfg.Overhead, cfg.EntropyShare, cfg.ActorRate = 0.1, new(0.8), 0.003
	agent, err := NewAgent(t.Context(), cfg)
	require.NoError(t, err)
	learner, err := NewLearner(agent)
	require.NoError(t, err)
	random := stream(1)
	for range 150 {
		episode, reward := newEpisode(reference.Trace(random.IntN(8), 500), cfg.Overhead, random), 0.0
		for !episode.Done() {
			actions, err := agent.Act([]*Episode{episode}, Sample)
			require.NoError(t, err)
			step := Transition{Before: episode.Observed(), RewardBefore: reward}
			step.Action = episode.Apply(actions[0])
			reward = 0.5 * dummyShare(dataset.Set{episode.Trace()}, from, to) * float64(episode.Len()-500)
			step.After, step.Remaining, step.Reward = episode.Observed(), episode.Remaining(), reward
			require.NoError(t, learner.Remember(step))
			if learner.Ready() {
				_, err := learner.Update()
				require.NoError(t, err)
			}
		}
	}
	share := func(defense defenses.Defense) float64 {
		var traces dataset.Set
		for i := range 20 {
			traces = append(traces, dataset.Trace{Name: string(rune('a' + i)), Directions: reference.Trace(i, 500).Directions})
		}
		defended, err := defense.Defend(t.Context(), traces, defenses.Draw{})
		require.NoError(t, err)
		return dummyShare(defended, from, to)
	}
	assert.InDelta(t, 0.2, share(defenses.Random{Overhead: cfg.Overhead}), 0.05)
	assert.Greater(t, share(agent), 0.6)
}
