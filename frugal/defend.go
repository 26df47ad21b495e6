package frugal

import (
	"cmp"
	"context"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/cgo"
)

// A core steps so many traces together when defending: the most, unless that would leave other cores idle.
const fewestInGroup, mostInGroup = 16, 64

// Name implements defenses.Defense.
func (*Agent) Name() string { return "frugal" }

// at returns the same policy with another budget.
func (a *Agent) at(overhead float64) defenses.Defense {
	other := *a
	other.config.Overhead = overhead
	return &other
}

// Defend implements defenses.Defense. Each trace gains exactly floor(overhead·cells) outgoing dummies; none of its
// cells is moved, delayed or lost.
func (a *Agent) Defend(ctx context.Context, traces dataset.Set, draw defenses.Draw) (dataset.Set, error) {
	if err := traces.Validate(); err != nil {
		return nil, err
	}
	a, err := a.onProcessor()
	if err != nil {
		return nil, err
	}
	// Traces of like length need a like number of steps, so groups stay full. The longest go first, to finish together.
	order := make([]int, len(traces))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(traces[j].Len(), traces[i].Len()) })

	engine := a.engine
	if draw.Threads > 0 {
		engine = engine.WithThreads(draw.Threads)
	}
	groups := slices.Collect(slices.Chunk(order, min(max(len(traces)/engine.Threads, fewestInGroup), mostInGroup)))
	defended := make(dataset.Set, len(traces))
	finished := draw.Tracker(traces)
	err = engine.Each(ctx, len(groups), func(s *cgo.Scope, g int) {
		episodes := make([]*Episode, len(groups[g]))
		for i, index := range groups[g] {
			episodes[i] = newEpisode(traces[index], a.config.Overhead, draw.Rand(traces[index]))
		}
		a.finish(ctx, s, slices.Clone(episodes))
		for i, index := range groups[g] {
			defended[index] = episodes[i].Trace()
			finished(traces[index])
		}
	})
	if err != nil {
		return nil, err
	}
	return defended, nil
}

// onProcessor returns the agent, or a copy of it if it is on a GPU. Each step of a defence needs the one before, and is
// so small that the way to the GPU and back would take longer.
func (a *Agent) onProcessor() (*Agent, error) {
	if !a.engine.OnGPU() {
		return a, nil
	}
	cfg := a.config
	cfg.Compute.Device = "cpu"
	copied, err := newAgent(&cfg)
	if err != nil {
		return nil, err
	}
	return copied, copied.run(func(s *cgo.Scope) { copied.weights().Copy(s, a.weights()) })
}

// finish steps the episodes to their ends. It reorders the slice.
func (a *Agent) finish(ctx context.Context, s *cgo.Scope, episodes []*Episode) {
	mode := Sample
	if a.config.Selection == "top" {
		mode = Top
	}
	for {
		if episodes = slices.DeleteFunc(episodes, (*Episode).Done); len(episodes) == 0 {
			return
		}
		s.Check(ctx.Err())
		for i, action := range a.act(s, episodes, mode) {
			episodes[i].Apply(action)
		}
	}
}
