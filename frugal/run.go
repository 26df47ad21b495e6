package frugal

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/checkpoint"
	"github.com/frugal-wf/frugal/internal/jobs"
	"github.com/frugal-wf/frugal/internal/seed"
)

// run is one call to Train.
type run struct {
	cfg        Config
	checkpoint *checkpoint.File[savedRun]
	position
	agent   *Agent
	learner *Learner
	// env adapts to the agent. fixed keeps the classifier as pre-training left it.
	env, fixed *Env
	episodes   []*Episode

	// pool is Goodsample without the traces that are too short for a single dummy.
	pool, holdout dataset.Set
	order         []int // of the pool, in the current pass
	// budget is the number of dummies in all episodes. The run ends when it has inserted as many; until then every
	// finished episode is replaced, so that fine-tuning never sees a batch of the last few sites alone.
	budget int
	// clock is when Report.PolicySeconds was last brought up to date.
	clock time.Time
}

// position is how far a run has come. With the weights, the episodes and the replay, it is all that a checkpoint needs:
// each random stream is derived from the seed and one of these counts.
type position struct {
	// DataHash identifies Config.Data and Config.Holdout. InGoodsample has an entry for each trace of Data.
	DataHash     string `json:"data_hash"`
	InGoodsample []bool `json:"in_goodsample"`
	// Slots has an entry for each of the episodes.
	Slots    []slot `json:"slots"`
	Inserted int    `json:"inserted"`
	// CurveMarks counts the tenths of the run that have been measured, the start included.
	CurveMarks int    `json:"curve_marks"`
	Recent     recent `json:"recent"`
	Report     Report `json:"report"`
}

// slot is an episode's place in the pool, and the reward of its last step.
type slot struct {
	Trace  int     `json:"trace"`
	Reward float64 `json:"reward"`
}

// newRun resumes from the checkpoint if there is one, and pre-trains otherwise.
func newRun(ctx context.Context, cfg Config) (*run, error) {
	r := &run{cfg: cfg, checkpoint: checkpoint.New[savedRun](cfg.Checkpoint, checkpointKind, cfg.CheckpointEvery)}
	if err := r.check(); err != nil {
		return nil, err
	}
	r.DataHash = jobs.Digest(cfg.Data) + jobs.Digest(cfg.Holdout)
	if resumed, err := r.checkpoint.Resume(r.restore); err != nil {
		return nil, err
	} else if resumed {
		r.cfg.Logger.Info("resuming", "checkpoint", cfg.Checkpoint, "steps", r.Report.Steps)
		return r, nil
	}

	classifier, err := PretrainClassifier(ctx, r.cfg)
	if err != nil {
		return nil, err
	}
	r.Report.ClassifierAccuracy = classifier.Report().ValidationAccuracy
	r.Report.ClassifierLearned = classifier.Report().Learned
	if r.InGoodsample, err = selectGoodsample(ctx, classifier, &r.cfg); err != nil {
		return nil, err
	}
	if r.agent, err = NewAgent(ctx, r.cfg); err != nil {
		return nil, err
	}
	if err := r.assemble(classifier); err != nil {
		return nil, err
	}
	return r, r.save()
}

// check finds what it can before any long work.
func (r *run) check() error {
	if err := r.cfg.Resolve(); err != nil {
		return err
	}
	if err := errors.Join(r.cfg.Data.Validate(), r.cfg.Holdout.Validate()); err != nil {
		return err
	}
	if len(r.cfg.Data) > 0 && len(r.withBudget(r.cfg.Data)) == 0 {
		return r.errNoBudget()
	}
	sites := r.cfg.Data.BySite()
	for _, trace := range r.cfg.Holdout {
		if sites[trace.Site] == nil {
			return fmt.Errorf("held-out trace %q is of site %q, which is not in the training data", trace.Name, trace.Site)
		}
	}
	return nil
}

func (r *run) errNoBudget() error {
	return fmt.Errorf("no trace is long enough for an overhead of %v to allow one dummy cell", r.cfg.Overhead)
}

func (r *run) budgetOf(trace dataset.Trace) int {
	return defenses.Budget(r.cfg.Overhead, defenses.RealCells(trace))
}

func (r *run) withBudget(traces dataset.Set) (kept dataset.Set) {
	for _, trace := range traces {
		if r.budgetOf(trace) > 0 {
			kept = append(kept, trace)
		}
	}
	return kept
}

// assemble builds the rest of the run around its agent, its Goodsample and a classifier.
func (r *run) assemble(classifier *attacks.Model) (err error) {
	good, rest := partition(r.cfg.Data, r.InGoodsample)
	r.Report.GoodsampleTraces = len(good)
	if r.pool = r.withBudget(good); len(r.pool) == 0 {
		return r.errNoBudget()
	}
	for _, trace := range r.pool {
		r.budget += r.budgetOf(trace)
	}
	// In much fewer steps than this, the policy learns noise and ends below random places.
	const enoughSteps, mostPasses = 40_000, 16
	passes := cmp.Or(r.cfg.Passes, min(1+enoughSteps*r.cfg.BlocksPerStep/r.budget, mostPasses))
	r.budget *= passes
	r.chooseHoldout(rest)
	// Few traces get few slots, so that most episodes reach their end before the run does.
	slots := min(r.cfg.Parallel, max(passes*len(r.pool)/4, 2))
	r.episodes = make([]*Episode, slots)
	if r.Slots == nil {
		r.Slots = make([]slot, slots)
	}

	if r.learner, err = NewLearner(r.agent); err != nil {
		return err
	}
	if r.fixed, err = NewEnv(classifier, r.cfg); err != nil {
		return err
	}
	if r.env, err = NewEnv(classifier, r.cfg); err != nil {
		return err
	}
	// The cores that the learner leaves are shared by a period's other lanes.
	spare := r.agent.engine.Threads - 1
	r.env.classifier.Engine, r.fixed.classifier.Engine = r.agent.engine.WithThreads(spare-2*max(spare/6, 1)), r.agent.engine.WithThreads(spare/6)
	return nil
}

// startEpisode puts the next trace in slot i. Each pass takes the pool in a new order.
func (r *run) startEpisode(i int) {
	pass, place := r.Report.Episodes/len(r.pool), r.Report.Episodes%len(r.pool)
	if r.order == nil || place == 0 {
		r.order = seed.New(r.cfg.Seed, "pass", pass).Perm(len(r.pool))
	}
	r.Slots[i].Trace = r.order[place]
	r.episodes[i] = newEpisode(r.pool[r.order[place]], r.cfg.Overhead, nil)
	r.Report.Episodes++
}

// tick brings the time spent on the policy up to date.
func (r *run) tick() {
	if !r.clock.IsZero() {
		r.Report.PolicySeconds += time.Since(r.clock).Seconds()
		r.clock = time.Now()
	}
}
