package evaluate

import (
	"context"
	"errors"
	"slices"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/numeric"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// run is one subject in one repeat, and its jobs.
type run struct {
	plan    *Plan
	subject *subject
	repeat  *repeat
	maker   func(*repeat) (candidate, error)
	candidate

	measured *job[measurement]
	// contests has an entry for each attacker, which is nil if that one cannot read the defended traces.
	contests []*contest
	deep     *job[*Leak]
}

// contest holds one attacker's tests. Its lists have an entry for each of the repeat's trials.
type contest struct {
	trainings        []*training
	retrained, fixed []*job[score]
	before, after    *job[score]
}

// addJobs plans the run. control is the same repeat's, and nil for the control itself.
func (r *run) addJobs(control *run) (err error) {
	if r.candidate, err = r.maker(r.repeat); err != nil {
		return err
	}
	p := r.plan
	r.measured = addDefenseJob(r, step{
		key: keyOf("costs", r.identity, r.repeat.test.digest, r.repeat.seed, r.link()), title: p.title("measure the costs of "+r.subject.name, r.repeat), stage: stageTest,
	}, r.measure)
	lostTimes := p.timed && r.foreign != nil && !r.foreign.timed
	for i, a := range p.attackers {
		if a.needsTimes && lostTimes {
			r.contests = append(r.contests, nil)
			continue
		}
		c := r.contest(a)
		if control != nil && !lostTimes {
			for _, t := range control.contests[i].trainings {
				c.fixed = append(c.fixed, r.test(t, t.trial))
			}
		}
		r.contests = append(r.contests, c)
	}
	if !slices.ContainsFunc(r.contests, func(c *contest) bool { return c != nil }) {
		return errors.New(r.subject.name + ": its traces have only directions, and every attack needs times")
	}
	if p.deep != nil && r.repeat == p.repeats[0] {
		r.addDeep()
	}
	return nil
}

func (r *run) contest(a *attacker) *contest {
	c := &contest{}
	for _, t := range r.repeat.trials {
		training := r.training(a, t)
		if r.identity == undefended || r.repeat.before != nil {
			training.keep(r.stage())
		}
		c.trainings, c.retrained = append(c.trainings, training), append(c.retrained, r.test(training, t))
	}
	if before, after := r.repeat.before, r.repeat.after; before != nil {
		c.before, c.after = r.test(c.trainings[0], *before), r.test(r.training(a, *after), *after)
	}
	return c
}

func (r *run) stage() stage {
	switch {
	case r.identity == undefended:
		return stageControl
	case r.trained:
		return stageRetrainOnTrained
	}
	return stageRetrain
}

// link is the part of a key that only a defence depends on.
func (r *run) link() defenses.Link {
	if r.identity == undefended || r.foreign != nil {
		return defenses.Link{}
	}
	return r.plan.cfg.Link
}

// tolerate lets a sweep go on past an overhead that is out of reach. The results leave that point out, and say so.
func (r *run) tolerate(err error) error {
	if r.subject.point != nil && errors.Is(err, errUnreachable) {
		return nil
	}
	return err
}

// addDefenseJob adds a job that needs the run's defence.
func addDefenseJob[T any](r *run, s step, compute func(ctx context.Context, d defenses.Defense) (T, error)) *job[T] {
	return addJob(r.plan, s, func(ctx context.Context) (result T, err error) {
		d, _, err := r.open(ctx)
		if err != nil {
			return result, r.tolerate(err)
		}
		return compute(ctx, d)
	})
}

// score is one model's, on one trial's defended test traces.
type score struct {
	Correct int `json:"correct"`
	Traces  int `json:"traces"`
	// Commonest counts the traces that naming the commonest label would get right.
	Commonest int                  `json:"commonest"`
	Sites     []attacks.SiteResult `json:"sites"`
	OpenWorld attacks.OpenWorld    `json:"open_world,omitempty"`
	// The simple attack is the few trees over totals that every training is held against.
	SimpleAccuracy float64 `json:"simple_accuracy"`
	SimpleTraces   int     `json:"simple_traces"`
	CutShare       float64 `json:"cut_share"`
	Leak           *Leak   `json:"leak"`
}

// test adds the job that scores a training's model on this run's traces. Unless that model is kept, the job trains it.
func (r *run) test(training *training, t trial) *job[score] {
	p := r.plan
	s := training.step(r.stage())
	if training.kept {
		s = step{title: p.title("test "+training.attacker.name+" on "+r.subject.name, r.repeat, t.title), stage: stageTest}
	}
	s.key = keyOf("score", training.key, r.identity, t.test.digest, r.link())
	if !training.kept {
		p.tracker.alias(training.key, s.key)
	}
	return addDefenseJob(r, s, func(ctx context.Context, d defenses.Defense) (score, error) {
		model, err := training.model(ctx)
		if err != nil {
			return score{}, err
		}
		observe := func(traces dataset.Set, copy int) (dataset.Set, error) {
			defended, _, err := defenses.Apply(ctx, d, r.given(traces), p.draw(r.repeat, copy))
			return t.labelled(defended), err
		}
		test, err := observe(t.test.Set, testCopy)
		if err != nil {
			return score{}, err
		}
		result, err := model.Test(ctx, test)
		if err != nil {
			return score{}, err
		}
		s := newScore(model, test, result)
		if training.key != r.training(training.attacker, t).key { // a fixed attacker's features say little of the leak
			return s, nil
		}
		validation, err := observe(r.validation(t), validationCopy)
		if err == nil {
			s.Leak, err = quickLeak(ctx, model, slices.Concat(test, validation), 1-result.Accuracy, r.repeat.seed, p.compute.Threads)
		}
		return s, err
	})
}

// validation returns the loads that the trial's attacker held out, if they did not fail.
func (r *run) validation(t trial) dataset.Set {
	_, held, _ := supervised.Split(t.labelled(t.learn.Set), r.repeat.validation, r.repeat.seed) // as the training just did
	isHeld := make(map[string]bool, len(held))
	for _, trace := range held {
		isHeld[trace.Name] = !trace.Failed()
	}
	return slices.DeleteFunc(slices.Clone(t.learn.Set), func(trace dataset.Trace) bool { return !isHeld[trace.Name] })
}

func newScore(model *attacks.Model, test dataset.Set, result attacks.Result) score {
	report := model.Report()
	s := score{
		Correct: result.Correct, Traces: result.Traces, Sites: result.Sites, OpenWorld: result.OpenWorld,
		SimpleAccuracy: report.SimpleAccuracy, SimpleTraces: report.ValidationTraces,
	}
	for _, site := range result.Sites {
		s.Commonest = max(s.Commonest, site.Traces)
	}
	if length := model.Config().InputLength; length > 0 {
		var cut, real int
		for _, t := range test {
			if real += defenses.RealCells(t); t.Len() > length {
				cut += defenses.RealCells(dataset.Trace{Directions: t.Directions[length:], Dummy: t.Dummy[min(length, len(t.Dummy)):]})
			}
		}
		s.CutShare = numeric.Ratio(cut, real)
	}
	return s
}
