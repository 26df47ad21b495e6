package supervised

import (
	"context"
	"math/rand/v2"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/nn"
)

// Plan says how one network learns.
type Plan struct {
	// Part names the network in reports.
	Part    string
	Network *Network
	Batch   int
	Method  nn.Method
	Rate    float64
	// Loss is plain cross-entropy, unless set.
	Loss Loss
	// Arrange, if set, returns shuffled traces in the order that batches are cut from.
	Arrange func(traces dataset.Set, random *rand.Rand) dataset.Set
	// Logits, if set, classifies the validation traces in place of the network's own outputs.
	Logits func(ctx context.Context, traces dataset.Set) ([][]float32, error)
}

// student is a network in training.
type student struct {
	Plan
	engine      cgo.Engine
	optimizer   *nn.Optimizer
	random      *rand.Rand
	epoch, best Epoch
	bestWeights map[string]modelfile.Tensor
}

// newStudent gives the network its share of the cores.
func newStudent(plan Plan, among int) (*student, error) {
	if plan.Loss == nil {
		plan.Loss = CrossEntropy(0)
	}
	if plan.Logits == nil {
		plan.Logits = plan.Network.Logits
	}
	s := &student{Plan: plan, engine: plan.Network.Engine.WithThreads(plan.Network.Engine.Threads / among)}
	return s, s.engine.Run(func(scope *cgo.Scope) {
		s.optimizer = nn.NewOptimizer(scope, plan.Method, plan.Rate, plan.Network.Weights)
	})
}

// learn takes one pass over traces. Pace gives the share of the learning rate for the share of them that is done.
func (s *student) learn(ctx context.Context, traces dataset.Set, pace func(done float64) float64) (meanLoss float64, err error) {
	if s.Arrange != nil {
		traces = s.Arrange(traces, s.random)
	}
	batches := evenParts(traces, s.Batch)
	err = s.engine.Run(func(scope *cgo.Scope) {
		for i, batch := range batches {
			scope.Check(ctx.Err())
			LimitGarbage()
			s.optimizer.Rate = s.Rate * pace(float64(i)/float64(len(batches)))
			pass := nn.Pass{Scope: scope, Rand: s.random, Warmup: s.optimizer.Steps + 1}
			meanLoss += s.optimizer.Step(scope, func() cgo.Tensor { return s.Loss(pass, s.Network, batch) }) / float64(len(batches))
		}
	})
	return meanLoss, err
}

// review ends an epoch, and notes its weights if none before did better.
func (s *student) review(ctx context.Context, validation dataset.Set) error {
	if len(validation) == 0 {
		s.best = s.epoch
		return nil
	}
	classes, err := s.Network.Classes(validation)
	if err != nil {
		return err
	}
	logits, err := s.Logits(ctx, validation)
	if err != nil {
		return err
	}
	if s.epoch.ValidationAccuracy, s.epoch.ValidationLoss = Score(logits, classes); s.epoch.ValidationAccuracy < s.best.ValidationAccuracy {
		return nil
	}
	s.best = s.epoch
	return s.engine.Run(func(scope *cgo.Scope) { s.bestWeights = s.Network.Weights.Export(scope) })
}

func (s *student) returnToBest() error {
	if s.best.Number == s.epoch.Number {
		return nil
	}
	return s.Network.Weights.Load(s.engine, s.bestWeights)
}
