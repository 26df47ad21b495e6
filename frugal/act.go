package frugal

import (
	"math"
	"math/rand/v2"
	"slices"
	"sync"

	"gonum.org/v1/gonum/stat/distuv"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
)

// Mode is how an agent picks its blocks. The artifact takes the likeliest even in training, and so never explores.
type Mode int

const (
	// Top takes the likeliest blocks.
	Top Mode = iota
	// Sample draws blocks from the policy, without replacement.
	Sample
)

// Act returns the next action for each episode, to be passed to its Apply.
func (a *Agent) Act(episodes []*Episode, mode Mode) (actions []Action, err error) {
	if len(episodes) == 0 {
		return nil, nil
	}
	err = a.run(func(s *cgo.Scope) { actions = a.act(s, episodes, mode) })
	return actions, err
}

func (a *Agent) act(s *cgo.Scope, episodes []*Episode, mode Mode) []Action {
	cfg := &a.config
	traces := make(dataset.Set, len(episodes))
	for i, episode := range episodes {
		traces[i] = episode.view()
	}
	var logPolicies [][]float32
	s.Temporary(func() { logPolicies = a.byTrace(s, a.logPolicy(s, a.encode(s, traces), a.forbidden(s, traces))) })

	actions := make([]Action, len(episodes))
	for i, episode := range episodes {
		logPolicy := logPolicies[i][:cfg.allowedBlocks(episode.Len())]
		scores := logPolicy
		if mode == Sample {
			scores = perturb(logPolicy, episode.random)
		}
		for _, block := range highest(scores, cfg.BlocksPerStep) {
			// The paper gives no offset within the block. The artifact draws it uniformly, but from one place too many.
			insertion := Insertion{At: block*cfg.BlockSize + episode.random.IntN(cfg.BlockSize), Count: 1}
			if cfg.Counts == "poisson" {
				insertion.Count += int(distuv.Poisson{Lambda: math.Exp(float64(logPolicy[block])), Src: episode.random}.Rand())
			}
			actions[i] = append(actions[i], insertion)
		}
	}
	return actions
}

// perturb adds Gumbel noise to log-probabilities. The n highest results are a sample of n without replacement.
func perturb(logs []float32, random *rand.Rand) []float32 {
	noisy := make([]float32, len(logs))
	quantiles := gumbelQuantiles()
	var bits uint64
	for i, log := range logs {
		if i%4 == 0 {
			bits = random.Uint64()
		}
		noisy[i], bits = log+quantiles[uint16(bits)], bits>>16
	}
	return noisy
}

// gumbelQuantiles spares two logarithms per block and step, which would cost as much as the actor.
var gumbelQuantiles = sync.OnceValue(func() *[1 << 16]float32 {
	var quantiles [1 << 16]float32
	for i := range quantiles {
		quantiles[i] = float32(distuv.GumbelRight{Beta: 1}.Quantile((float64(i) + 0.5) / float64(len(quantiles))))
	}
	return &quantiles
})

// highest returns the indices of the n highest scores, highest first.
func highest(scores []float32, n int) []int {
	best := make([]int, 0, n+1)
	for i, score := range scores {
		place := len(best)
		for place > 0 && score > scores[best[place-1]] {
			place--
		}
		if place < n {
			best = slices.Insert(best, place, i)
			best = best[:min(len(best), n)]
		}
	}
	return best
}
