package frugal

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/numeric"
	"github.com/frugal-wf/frugal/internal/seed"
)

// Learner improves an agent's policy by discrete soft actor-critic, from transitions with any reward.
// It is not safe for concurrent use.
type Learner struct {
	agent            *Agent
	critics, targets [2]model
	logAlpha         nn.Weights
	replay           *replay

	criticOptimizers               [2]*nn.Optimizer
	actorOptimizer, alphaOptimizer *nn.Optimizer
}

// Losses reports on an update. Each figure is from before its own step.
type Losses struct {
	Critic1     float64 `json:"critic1_loss,omitzero"`
	Critic2     float64 `json:"critic2_loss,omitzero"`
	Actor       float64 `json:"actor_loss,omitzero"`
	Temperature float64 `json:"temperature_loss,omitzero"`
	Alpha       float64 `json:"alpha,omitzero"`
	// Entropy is the policy's, in nats.
	Entropy float64 `json:"entropy,omitzero"`
}

// NewLearner returns a learner with the settings that the agent was made with.
func NewLearner(agent *Agent) (*Learner, error) {
	cfg := &agent.config
	l := &Learner{agent: agent, replay: newReplay(cfg)}
	return l, agent.run(func(s *cgo.Scope) {
		for i := range l.critics {
			name := fmt.Sprint("critic", i+1)
			l.critics[i], l.targets[i] = newCritic(s, cfg, name), newCritic(s, cfg, name)
			l.criticOptimizers[i] = nn.NewOptimizer(s, nn.Adam, cfg.CriticRate, l.critics[i].weights)
		}
		b := &nn.Builder{Scope: s}
		b.Trainable("log_alpha", nn.Constant(math.Log(cfg.Alpha)), 1)
		l.logAlpha = b.Weights
		l.actorOptimizer = nn.NewOptimizer(s, nn.Adam, cfg.ActorRate, agent.actor.weights)
		l.alphaOptimizer = nn.NewOptimizer(s, nn.Adam, cfg.AlphaRate, l.logAlpha)
	})
}

func (l *Learner) criticWeights() nn.Weights {
	return slices.Concat(l.critics[0].weights.Under("critic1."), l.critics[1].weights.Under("critic2."),
		l.targets[0].weights.Under("target1."), l.targets[1].weights.Under("target2."))
}

// Remember stores a transition for replay.
func (l *Learner) Remember(t Transition) error {
	cfg := &l.agent.config
	outside := func(i Insertion) bool { return i.At < 0 || i.At >= cfg.allowedBlocks(t.Before.Len())*cfg.BlockSize }
	switch {
	case len(t.Action) == 0 || len(t.Action) > cfg.BlocksPerStep:
		return fmt.Errorf("the action has %d insertions; the agent makes 1 to %d", len(t.Action), cfg.BlocksPerStep)
	case slices.ContainsFunc(t.Action, outside):
		return fmt.Errorf("the action %v inserts outside the blocks that the agent may choose", t.Action)
	case !numeric.Finite(t.Reward, t.RewardBefore):
		return fmt.Errorf("the reward went from %v to %v; both must be finite", t.RewardBefore, t.Reward)
	case t.Remaining < 0:
		return fmt.Errorf("%d dummies cannot remain", t.Remaining)
	}
	l.replay.add(t)
	return nil
}

// Ready reports whether more than one batch has been remembered, which Update needs.
func (l *Learner) Ready() bool { return l.replay.len() > l.agent.config.Batch }

// Updates returns the number of updates so far.
func (l *Learner) Updates() int { return l.actorOptimizer.Steps }

// Anneal lowers the rates to those of a run that is the given share done.
func (l *Learner) Anneal(done float64) {
	cfg := &l.agent.config
	factor := 1 - *cfg.Anneal*min(max(done, 0), 1)
	l.actorOptimizer.Rate = factor * cfg.ActorRate
	for _, optimizer := range l.criticOptimizers {
		optimizer.Rate = factor * cfg.CriticRate
	}
}

// Update learns from one batch of remembered transitions.
func (l *Learner) Update() (losses Losses, err error) {
	if !l.Ready() {
		return losses, errors.New("the learner has not yet remembered more than one batch")
	}
	cfg := &l.agent.config
	batch := l.replay.sample(cfg.Batch, seed.New(cfg.Seed, "replay", l.Updates()))
	err = l.agent.run(func(s *cgo.Scope) { losses = l.update(s, batch) })
	return losses, err
}

// update steps the critics, the actor and α, in that order. The paper gives the soft Bellman, value and temperature
// equations; the exact losses are the artifact's.
func (l *Learner) update(s *cgo.Scope, batch []Transition) (losses Losses) {
	agent, cfg := l.agent, &l.agent.config
	logAlpha := l.logAlpha[0].Tensor
	losses.Alpha = math.Exp(logAlpha.Item())
	targetEntropy := *cfg.TargetEntropy
	before, after := make(dataset.Set, len(batch)), make(dataset.Set, len(batch))
	rewards, discounts := make([]float64, len(batch)), make([]float64, len(batch))
	for i, t := range batch {
		before[i], after[i] = t.Before, t.After
		rewards[i], discounts[i] = cfg.targetTerms(t, losses.Alpha)
		targetEntropy += *cfg.EntropyShare * cfg.highestEntropy(t.Before) / float64(len(batch))
	}
	both := slices.Concat(before, after) // one trip to the device
	halves := func(t cgo.Tensor) (_, _ cgo.Tensor) {
		return s.Narrow(t, 0, 0, len(batch)), s.Narrow(t, 0, len(batch), len(batch))
	}
	states, nextStates := halves(agent.encode(s, both))
	forbidden, nextForbidden := halves(agent.forbidden(s, both))

	// softValue is V(s) = Σ π(a|s)·min(Q1, Q2)(s, a) + α·H(s).
	softValue := func(logPolicy, lowestQ cgo.Tensor) (value, entropy cgo.Tensor) {
		policy := s.Exp(logPolicy)
		entropy = s.Scale(s.Sum(s.Mul(policy, logPolicy), 1), -1)
		return s.Add(s.Sum(s.Mul(policy, lowestQ), 1), s.Scale(entropy, losses.Alpha)), entropy
	}
	lowest := func(pair [2]model, states cgo.Tensor) cgo.Tensor {
		return s.Min(pair[0].apply(s, states), pair[1].apply(s, states))
	}

	// Critics: (Q(s, chosen blocks) − z)², with z = r + γ·(1 − done)·V(s′) from the target critics.
	nextValue, _ := softValue(agent.logPolicy(s, nextStates, nextForbidden), lowest(l.targets, nextStates))
	target := s.MulAdd(nextValue, s.Cast(cgo.From(s, discounts), s.Exact), s.Cast(cgo.From(s, rewards), s.Exact))
	blocks, shares := l.chosenBlocks(s, batch)
	for i, loss := range []*float64{&losses.Critic1, &losses.Critic2} {
		*loss = l.criticOptimizers[i].Step(s, func() cgo.Tensor {
			return s.MeanSquaredError(s.Sum(s.Mul(s.PickColumns(l.critics[i].apply(s, states), blocks), shares), 1), target)
		})
	}

	// Actor: −V(s), from the critics as they now are.
	lowestQ := lowest(l.critics, states)
	losses.Actor = l.actorOptimizer.Step(s, func() cgo.Tensor {
		value, entropy := softValue(agent.logPolicy(s, states, forbidden), lowestQ)
		losses.Entropy = s.Mean(entropy).Item()
		return s.Scale(s.Mean(value), -1)
	})

	// Temperature: α·(H − H0), with H held constant.
	losses.Temperature = l.alphaOptimizer.Step(s, func() cgo.Tensor {
		return s.Scale(s.Mean(s.Exp(logAlpha)), losses.Entropy-targetEntropy)
	})

	if l.Updates()%cfg.TargetEvery == 0 {
		for i, target := range l.targets {
			target.weights.Follow(s, l.critics[i].weights, cfg.Tau)
		}
	}
	return losses
}

// targetTerms returns the two known parts of the critics' target, z = reward + discount·V(s′).
//
// Under the standstill baseline the critics learn Q − Φ, where Φ(s) is the return of an episode whose reward stays as it
// is at s and whose policy is uniform. Φ is a function of s, so the best policy is the same, apart from the step that
// a Poisson draw can take off the horizon.
func (cfg *Config) targetTerms(t Transition, alpha float64) (reward, discount float64) {
	if t.Remaining > 0 { // the artifact has this inverted
		discount = *cfg.Gamma
	}
	if cfg.Baseline == "none" {
		return t.Reward, discount
	}
	stepsLeft := math.Ceil(float64(t.Remaining) / float64(cfg.BlocksPerStep))
	horizon := stepsLeft + 1 // 1 + γ + … over this step and those left
	if gamma := *cfg.Gamma; gamma < 1 {
		horizon = (1 - math.Pow(gamma, horizon)) / (1 - gamma)
	}
	return horizon*(t.Reward-t.RewardBefore) - discount*alpha*cfg.highestEntropy(t.After), discount
}

// highestEntropy returns that of a uniform choice among a trace's blocks.
func (cfg *Config) highestEntropy(trace dataset.Trace) float64 {
	return math.Log(float64(cfg.allowedBlocks(trace.Len())))
}

// chosenBlocks returns each transition's blocks, and the share of each in the action's value.
// An action cut short by the budget is filled up with shares of zero.
func (l *Learner) chosenBlocks(s *cgo.Scope, batch []Transition) (blocks, shares cgo.Tensor) {
	cfg := &l.agent.config
	n := cfg.BlocksPerStep
	indices, weights := make([]int64, len(batch)*n), make([]float64, len(batch)*n)
	for i, t := range batch {
		for j, insertion := range t.Action {
			indices[i*n+j], weights[i*n+j] = int64(insertion.At/cfg.BlockSize), 1
			if cfg.Combine == "mean" {
				weights[i*n+j] /= float64(len(t.Action))
			}
		}
	}
	return cgo.From(s, indices, len(batch), n), s.Cast(cgo.From(s, weights, len(batch), n), s.Exact)
}
