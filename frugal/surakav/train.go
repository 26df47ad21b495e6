package surakav

import (
	"context"
	"encoding/json"
	"math/rand/v2"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/seed"
	"github.com/frugal-wf/frugal/internal/settings"
	"github.com/frugal-wf/frugal/online"
)

// Train fits a generator to the undefended traces, and returns the defence that uses it.
func Train(ctx context.Context, traces dataset.Set, cfg Config) (*online.Surakav, Report, error) {
	for _, config := range []any{&cfg, &cfg.Regulator} {
		if err := settings.Resolve(config); err != nil {
			return nil, Report{}, err
		}
	}
	c, err := newCorpus(traces)
	if err != nil {
		return nil, Report{}, err
	}
	engine, err := cgo.NewEngine(cfg.Compute)
	if err != nil {
		return nil, Report{}, err
	}
	var (
		trained online.Generator
		report  Report
	)
	if err := engine.Run(func(s *cgo.Scope) { trained, report = newGAN(s, &cfg, c).train(ctx) }); err != nil {
		return nil, Report{}, err
	}
	if trained.Training, err = json.Marshal(cfg); err != nil {
		return nil, Report{}, err
	}
	defense, err := online.NewSurakav(trained, c.gaps, cfg.Regulator)
	return defense, report, err
}

// gan is the state of a run.
type gan struct {
	*cgo.Scope
	cfg       *Config
	corpus    *corpus
	random    *rand.Rand
	generator *generator
	critic    *critic
	observer  *observer
}

func newGAN(s *cgo.Scope, cfg *Config, c *corpus) *gan {
	builder := func(name string) *nn.Builder { return &nn.Builder{Scope: s, Rand: seed.New(cfg.Seed, name, 0)} }
	return &gan{
		Scope: s, cfg: cfg, corpus: c, random: seed.New(cfg.Seed, "surakav", 0),
		generator: newGenerator(builder("generator"), cfg, c),
		critic:    newCritic(builder("critic"), cfg, c),
		observer:  newObserver(builder("observer"), cfg, c),
	}
}

func (g *gan) training() nn.Pass { return nn.Pass{Scope: g.Scope, Rand: g.random} }

func (g *gan) train(ctx context.Context) (online.Generator, Report) {
	g.trainObserver(ctx)
	untrained := g.generator.export(g.Scope)

	forCritic := nn.NewOptimizer(g.Scope, nn.RMSprop, g.cfg.Rate, g.critic.weights)
	forGenerator := nn.NewOptimizer(g.Scope, nn.RMSprop, g.cfg.Rate, g.generator.weights)
	for step := range g.cfg.Steps {
		g.Check(ctx.Err())
		// At a steady rate the two networks circle each other, and a short run would stop at an arbitrary point.
		forGenerator.Rate = g.cfg.Rate * min(1, 2*(1-float64(step)/float64(g.cfg.Steps)))

		loads, classes := g.corpus.sample(g.cfg.Batch, g.random)
		g.Temporary(func() {
			both := g.Concat(0, encode(g.Scope, g.corpus.scale, loads), g.generator.generate(g.training(), classes, g.random))
			forCritic.Step(g.Scope, func() cgo.Tensor { return g.criticLoss(both, classes) })
		})
		if step%g.cfg.CriticSteps == 0 {
			forGenerator.Step(g.Scope, func() cgo.Tensor { return g.generatorLoss(classes) })
		}
		if g.cfg.Progress != nil {
			g.cfg.Progress(step+1, g.cfg.Steps)
		}
	}
	trained := g.generator.export(g.Scope)
	return trained, g.report(&untrained, &trained)
}

// criticLoss is the Wasserstein divergence, for real loads of the classes followed by as many made-up ones:
// mean C(fake) − mean C(real) + mean(‖∇C(real)‖⁶ + ‖∇C(fake)‖⁶).
func (g *gan) criticLoss(both cgo.Tensor, classes []int64) cgo.Tensor {
	scores, gates := g.critic.score(g.training(), both, slices.Concat(classes, classes))
	half := func(start int) cgo.Tensor { return g.Mean(g.Narrow(scores, 0, start, len(classes))) }
	slopes := g.critic.slopes(g.Scope, gates)
	penalty := g.Scale(g.Mean(g.Power(g.Sum(g.Mul(slopes, slopes), 1), 3)), 2)
	return g.Add(g.Sub(half(len(classes)), half(0)), penalty)
}

// generatorLoss is −mean C(fake), plus a little of the observer's cross-entropy on the loads.
func (g *gan) generatorLoss(classes []int64) cgo.Tensor {
	values := g.generator.generate(g.training(), classes, g.random)
	scores, _ := g.critic.score(g.training(), values, classes)
	// The authors show the observer only loads that score above 0. The critic's loss ignores a constant added to all
	// scores, so that picks all loads or none by accident; we show it all.
	confusion := g.CrossEntropy(forward(g.observer.layers, nn.Pass{Scope: g.Scope}, values), cgo.From(g.Scope, classes), 0)
	return g.Sub(g.Scale(confusion, *g.cfg.ObserverWeight), g.Mean(scores))
}

func (g *gan) trainObserver(ctx context.Context) {
	const rate, stepShare = 1e-3, 4
	optimizer := nn.NewOptimizer(g.Scope, nn.Adam, rate, g.observer.weights)
	for range g.cfg.Steps / stepShare {
		g.Check(ctx.Err())
		loads, classes := g.corpus.sample(g.cfg.Batch, g.random)
		optimizer.Step(g.Scope, func() cgo.Tensor {
			logits := forward(g.observer.layers, g.training(), encode(g.Scope, g.corpus.scale, loads))
			return g.CrossEntropy(logits, cgo.From(g.Scope, classes), 0)
		})
	}
}
