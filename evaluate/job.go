package evaluate

import (
	"context"
	"fmt"
	"os"
	"time"
)

// stage orders the jobs, so that a worker seldom waits for one that another has just begun.
type stage int

const (
	stageFit stage = iota
	stageControl
	stageRetrain
	stageAdjust
	stageRetrainOnTrained
	// stageTest is for the short jobs, which train nothing.
	stageTest
)

// step is a job of any type of result.
type step struct {
	key   key
	title string
	stage stage
	// seconds guesses its time on one worker. It is nil for a short job.
	seconds func(ctx context.Context) (float64, error)
	run     func(ctx context.Context) error
}

// job is work whose result is stored. It runs the jobs that it needs by asking for their results.
type job[T any] struct {
	step
	plan    *Plan
	compute func(ctx context.Context) (T, error)
}

// addJob puts a job into the plan, unless one with the same key is there.
func addJob[T any](p *Plan, s step, compute func(ctx context.Context) (T, error)) *job[T] {
	j := &job[T]{s, p, compute}
	j.run = func(ctx context.Context) error {
		_, err := j.result(ctx)
		return err
	}
	if !p.planned[s.key] {
		p.planned[s.key], p.steps = true, append(p.steps, j.step)
	}
	return j
}

func (j *job[T]) result(ctx context.Context) (result T, err error) {
	err = j.plan.store.Once(ctx, j.key, j.title, &result, func() (any, error) {
		log, start := j.plan.cfg.Logger.Info, time.Now()
		if j.stage == stageTest {
			log = j.plan.cfg.Logger.Debug
		}
		log("started: " + j.title)
		result, err := j.compute(ctx)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", j.title, err)
		}
		log("finished: "+j.title, "took", time.Since(start))
		return result, nil
	})
	if err == nil {
		_ = os.Remove(j.plan.store.checkpoint(j.key)) // one that stays only takes up room
	}
	return result, err
}
