package evaluate

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/frugal-wf/frugal/attacks"
)

// Rough seconds on one core, for Wang14's loads, of work that cannot be timed before it is done.
const (
	agentSecondsPerExample  = 0.25
	agentSecondsPerTrace    = 0.003
	liveSecondsPerTrace     = 0.001
	generatorSecondsPerStep = 0.015
	duplexSecondsPerUpdate  = 0.1
	paletteSeconds          = 10
)

// Duration guesses how long [Plan.Run] will take. It times each attack on a few traces, which takes seconds.
func (p *Plan) Duration(ctx context.Context) (time.Duration, error) {
	busy := make([]float64, p.workers)
	for _, s := range p.pending(p.ownSteps()) {
		if s.seconds == nil {
			continue
		}
		seconds, err := s.seconds(ctx)
		if err != nil {
			return 0, err
		}
		busy[slices.Index(busy, slices.Min(busy))] += seconds
	}
	return time.Duration(slices.Max(busy) * float64(time.Second)), nil
}

func (p *Plan) onOneCore(seconds float64) func(context.Context) (float64, error) {
	return func(context.Context) (float64, error) { return seconds / float64(p.compute.Threads), nil }
}

func (t *training) seconds(ctx context.Context) (float64, error) {
	a, p, traces := t.attacker, t.run.plan, float64(len(t.trial.learn.Set))
	a.calibration.Do(func() { a.secondsPerTrace, a.epochs, a.err = p.timeAttack(ctx, a) })
	return traces * float64(a.epochs) * (a.secondsPerTrace + t.run.secondsPerTrace/float64(p.compute.Threads)), a.err
}

// timeAttack returns the seconds that one trace takes in one epoch, and about how many epochs there will be.
func (p *Plan) timeAttack(ctx context.Context, a *attacker) (secondsPerTrace float64, epochs int, err error) {
	const sampleTraces, usualEpochs = 128, 30
	training := p.repeats[0].training.Set
	// The traces are sorted by site, so the two ends give at least two sites, and tf its pairs.
	half := min(sampleTraces, len(training)) / 2
	sample := slices.Concat(training[:half], training[len(training)-half:])
	cfg := a.config
	cfg.Data, cfg.Epochs, cfg.PretrainEpochs, cfg.Validation, cfg.Compute = sample, 2, 1, new(0.0), p.compute
	// The first epoch also compiles kernels, so the second is timed.
	var first, last time.Time
	cfg.Progress = func(e attacks.Epoch) {
		if last = time.Now(); e.Number == 1 {
			first = last
		}
	}
	start := time.Now()
	if _, err := attacks.Train(ctx, cfg); err != nil {
		return 0, 0, err
	}
	if first.IsZero() {
		return time.Since(start).Seconds() / float64(len(sample)), 1, nil
	}
	return last.Sub(first).Seconds() / float64(len(sample)), cmp.Or(a.config.Epochs, usualEpochs), nil
}
