package frugal

import (
	"context"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/reference"
)

// agentWithPolicy returns an agent whose logits are the given ones in every state, and far lower for later blocks.
func agentWithPolicy(t *testing.T, cfg Config, logits ...float32) *Agent {
	t.Helper()
	cfg.InputLength, cfg.Hidden = 500, 1
	agent := untrainedAgent(t, cfg)
	bias := slices.Repeat([]float32{-50}, 100)
	copy(bias, logits)
	require.NoError(t, agent.actor.weights[2:].Load(agent.engine, map[string]modelfile.Tensor{
		"fc2.weight": {Shape: []int{100, 1}, Data: make([]float32, 100)}, "fc2.bias": {Shape: []int{100}, Data: bias},
	}))
	return agent
}

func actOften(t *testing.T, agent *Agent, cells int, mode Mode) []Action {
	t.Helper()
	episode := newEpisode(reference.Trace(0, cells), 1, stream(1))
	actions, err := agent.Act(slices.Repeat([]*Episode{episode}, 8000), mode)
	require.NoError(t, err)
	return actions
}

func TestSamplingFollowsTheMaskedPolicy(t *testing.T) {
	ln := func(p float64) float32 { return float32(math.Log(p)) }
	agent := agentWithPolicy(t, Config{BlocksPerStep: 2}, ln(0.6), ln(0.3), ln(0.1), 30)
	actions := actOften(t, agent, 19, Sample) // the fourth block is not whole
	pairs, offsets, extra := map[[2]int]float64{}, make([]float64, 5), make([][]float64, 3)
	for _, action := range actions {
		require.Len(t, action, 2)
		pairs[[2]int{action[0].At / 5, action[1].At / 5}] += 1 / float64(len(actions))
		offsets[action[0].At%5] += 1 / float64(len(actions))
		for _, insertion := range action {
			extra[insertion.At/5] = append(extra[insertion.At/5], float64(insertion.Count-1))
		}
	}
	assert.InDeltaMapValues(t, map[[2]int]float64{
		{0, 1}: 0.6 * 0.3 / 0.4, {0, 2}: 0.6 * 0.1 / 0.4, {1, 0}: 0.3 * 0.6 / 0.7,
		{1, 2}: 0.3 * 0.1 / 0.7, {2, 0}: 0.1 * 0.6 / 0.9, {2, 1}: 0.1 * 0.3 / 0.9,
	}, pairs, 0.02)
	assert.InDeltaSlice(t, slices.Repeat([]float64{0.2}, 5), offsets, 0.02)
	for block, rate := range []float64{0.6, 0.3, 0.1} {
		mean, variance := stat.MeanVariance(extra[block], nil)
		assert.InDeltaSlice(t, []float64{rate, rate}, []float64{mean, variance}, 0.05, "Poisson counts of block %d", block)
	}
}

func TestTopTakesTheLikeliestBlocks(t *testing.T) {
	agent := agentWithPolicy(t, Config{BlocksPerStep: 3, Counts: "one"}, 1, 5, 2, 4, 3, 9)
	for _, action := range actOften(t, agent, 25, Top)[:50] {
		for i := range action {
			action[i].At /= 5
		}
		assert.Equal(t, Action{{1, 1}, {3, 1}, {4, 1}}, action)
	}
}

func TestStatesAreTheEncodersConvolution(t *testing.T) {
	agent := untrainedAgent(t, Config{InputLength: 502})
	require.NoError(t, agent.encoder.weights.Load(agent.engine, map[string]modelfile.Tensor{
		"conv1.weight": {Shape: []int{1, 5}, Data: []float32{1, 2, 4, 8, 16}}, "conv1.bias": {Shape: []int{1}, Data: []float32{0.5}},
	}))
	states, err := agent.States(dataset.Set{{Directions: []dataset.Direction{-1, 1, -1, 1, 1, 1, 1, 1, 1, -1, -1, 1}}})
	require.NoError(t, err)
	assert.Equal(t, [][]float32{append([]float32{21.5, 0, 1.5}, slices.Repeat([]float32{0.5}, 97)...)}, states)
}

func TestNewAgentStandardisesItsStates(t *testing.T) {
	cfg := tiny()
	agent, err := NewAgent(t.Context(), cfg)
	require.NoError(t, err)
	require.NoError(t, agent.run(func(s *cgo.Scope) {
		states := agent.encode(s, cfg.Data)
		assert.InDeltaSlice(t, make([]float64, 120), cgo.Read[float64](s.Sum(states, 0)), 1e-3)
		assert.InDelta(t, 0.1, stat.PopStdDev(cgo.Read[float64](states), nil), 1e-4)
	}))
}

func TestDefendingKeepsEveryCellAndSpendsTheBudget(t *testing.T) {
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 7, Visits: 10, MeanCells: 400})
	for _, cells := range []int{0, 1, 3, 4, 9, 2000} {
		trace := reference.Trace(cells, cells)
		trace.Name = strconv.Itoa(cells)
		traces = append(traces, trace)
	}
	for _, recipe := range []string{"tuned", "paper"} {
		agent := untrainedAgent(t, Config{InputLength: 500, Recipe: recipe})
		var last [2]int
		draw := defenses.Draw{Seed: 1, Progress: func(done, total int) { last = [2]int{done, total} }}
		defended, _, err := defenses.Apply(t.Context(), agent, traces, draw) // checks the real cells
		require.NoError(t, err)
		assert.Equal(t, traces.Summary().Cells, last[0])
		assert.Equal(t, last[0], last[1])
		for i, trace := range traces {
			assert.Equal(t, trace.Len()+trace.Len()*3/10, defended[i].Len(), trace.Name)
			for cell, dummy := range defended[i].Dummy {
				assert.True(t, !dummy || defended[i].Directions[cell] == dataset.Outgoing)
			}
		}

		alone, err := agent.Defend(t.Context(), traces[5:6], defenses.Draw{Seed: 1, Threads: 1})
		require.NoError(t, err)
		assert.Equal(t, defended[5], alone[0], "a trace's draws depend on its company")
		again, err := agent.Defend(t.Context(), traces[5:6], defenses.Draw{Seed: 1, Copy: 1})
		require.NoError(t, err)
		assert.NotEqual(t, defended[5], again[0])
	}

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	_, err := untrainedAgent(t, Config{}).Defend(ctx, traces, defenses.Draw{})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestWeightsThatOverflowAreAnError(t *testing.T) {
	agent := untrainedAgent(t, Config{InputLength: 500})
	require.NoError(t, agent.run(func(s *cgo.Scope) { s.ScaleInPlace(agent.gain, math.Inf(1)) }))
	_, err := agent.Defend(t.Context(), dataset.Set{reference.Trace(0, 100)}, defenses.Draw{})
	assert.ErrorContains(t, err, "not finite")
}

func TestASavedAgentLoadsWhole(t *testing.T) {
	cfg := tiny()
	cfg.Overhead, cfg.Epsilon, cfg.Selection = 0.5, new(0.0), "top"
	agent, err := NewAgent(t.Context(), cfg)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), "agent")
	require.NoError(t, agent.Save(path, false))
	require.ErrorIs(t, agent.Save(path, false), os.ErrExist)
	loaded, err := Load(path, Compute{})
	require.NoError(t, err)
	want, err := agent.Defend(t.Context(), cfg.Data, defenses.Draw{})
	require.NoError(t, err)
	got, err := loaded.Defend(t.Context(), cfg.Data, defenses.Draw{})
	require.NoError(t, err)
	assert.Equal(t, want, got)
	assert.Zero(t, *loaded.config.Epsilon)

	require.NoError(t, os.Truncate(path, 4000))
	_, err = Load(path, Compute{})
	assert.ErrorContains(t, err, "truncated")
}
