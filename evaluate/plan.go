package evaluate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/internal/jobs"
	"github.com/frugal-wf/frugal/internal/parallel"
)

// ErrIncomplete is the error of a shard that has done its part while other shards' jobs remain.
var ErrIncomplete = errors.New("other shards' jobs remain")

// mostJobs is months of work, and still quick to plan.
const mostJobs = 200_000

// Run plans an evaluation and carries it out.
func Run(ctx context.Context, cfg Config) (*Results, error) {
	plan, err := NewPlan(ctx, cfg)
	if err != nil {
		return nil, err
	}
	return plan.Run(ctx)
}

// Plan is an evaluation's list of jobs. It is not safe for concurrent use.
type Plan struct {
	cfg   Config
	store store
	// timed says that all traces have times.
	timed     bool
	repeats   []*repeat
	attackers []*attacker
	// subjects has the control, the given defences and then the sweeps' variants.
	subjects []*subject
	notices  []Notice
	// deep is nil unless DeepSE-WF runs.
	deep *deepPlan

	steps   []step
	planned map[key]bool
	tracker tracker
	draws   draws
	// Each of the workers runs one job at a time, with compute.
	cores, workers int
	compute        attacks.Compute
}

// NewPlan checks the config, splits the traces and tries each defence that needs no training. It writes nothing.
func NewPlan(ctx context.Context, cfg Config) (*Plan, error) {
	if err := cfg.resolve(); err != nil {
		return nil, err
	}
	p := &Plan{
		cfg: cfg, store: store{jobs.Store(cfg.Dir)}, timed: slices.Concat(cfg.Data, cfg.Test).Summary().HasTimes,
		planned: map[key]bool{}, cores: parallel.Threads(cfg.Compute.Threads), compute: cfg.Compute,
	}
	if err := p.addAttackers(); err != nil {
		return nil, err
	}
	if cfg.Full {
		p.planDeep()
	}
	for i := range cfg.Repeats {
		r, err := newRepeat(&cfg, cfg.Seed+uint64(i))
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		p.repeats = append(p.repeats, r)
	}
	if err := p.addSubjects(ctx); err != nil {
		return nil, err
	}
	if count := 2 * len(p.subjects) * len(p.attackers) * len(p.repeats) * len(p.repeats[0].trials); count > mostJobs {
		return nil, fmt.Errorf("the defences, attacks, pages and repeats make about %d jobs; the limit is %d", count, mostJobs)
	}
	for i, s := range p.subjects {
		for j, r := range s.runs {
			var control *run
			if i > 0 {
				control = p.subjects[0].runs[j]
			}
			if err := r.addJobs(control); err != nil {
				return nil, err
			}
		}
	}
	slices.SortStableFunc(p.steps, func(a, b step) int { return cmp.Compare(a.stage, b.stage) })
	p.divideCores()
	return p, nil
}

func (p *Plan) addSubjects(ctx context.Context) error {
	p.subjects = []*subject{p.control()}
	open := func(text string) (*subject, error) { return p.openSubject(ctx, text) }
	for _, text := range p.cfg.Defenses {
		s, err := open(text)
		if err != nil {
			return err
		}
		p.subjects = append(p.subjects, s)
	}
	for _, sweep := range p.cfg.Sweeps {
		if err := p.addSweep(sweep, open); err != nil {
			return err
		}
	}
	return nil
}

func (p *Plan) divideCores() {
	long := 0
	for _, s := range p.ownSteps() {
		if s.stage != stageTest {
			long++
		}
	}
	p.workers, p.compute.Threads = jobs.DivideCores(p.cores, p.cfg.Jobs, long)
}

// ownSteps returns this shard's steps.
func (p *Plan) ownSteps() (steps []step) {
	for i, s := range p.steps {
		if p.cfg.Shard.has(i) {
			steps = append(steps, s)
		}
	}
	return steps
}

func (p *Plan) pending(steps []step) []step {
	return slices.DeleteFunc(slices.Clone(steps), func(s step) bool { return p.store.Has(s.key) })
}

// Job is one line of a plan.
type Job struct {
	Title string `json:"title"`
	// Trains says that it trains or fits something. The other jobs take seconds.
	Trains bool `json:"trains"`
	Done   bool `json:"done"`
}

// Jobs lists this shard's jobs, in the order in which they start.
func (p *Plan) Jobs() (list []Job) {
	for _, s := range p.ownSteps() {
		list = append(list, Job{s.title, s.stage != stageTest, p.store.Has(s.key)})
	}
	return list
}

// Run does this shard's unfinished jobs. It returns the results, or an error that wraps [ErrIncomplete] if other shards
// have not finished. After any error, or the end of the process, a new plan goes on from the jobs that were done.
func (p *Plan) Run(ctx context.Context) (*Results, error) {
	todo := p.pending(p.ownSteps())
	p.tracker.start(todo, p.cfg.Progress)
	if err := parallel.For(ctx, len(todo), p.workers, func(i int) error {
		if err := todo[i].run(ctx); err != nil {
			return err
		}
		p.tracker.advance(todo[i].key, 1, 1)
		return nil
	}); err != nil {
		return nil, err
	}
	if left := len(p.pending(p.steps)); left > 0 {
		return nil, fmt.Errorf("%w: %d of %d", ErrIncomplete, left, len(p.steps))
	}
	return p.results(ctx)
}

// title adds to a job's title what tells it from its likes.
func (p *Plan) title(title string, r *repeat, details ...string) string {
	if len(p.repeats) > 1 {
		details = append(details, fmt.Sprint("seed ", r.seed))
	}
	return strings.Join(slices.DeleteFunc(append([]string{title}, details...), func(s string) bool { return s == "" }), ", ")
}

// float32 is the part of a key that says how networks compute.
func (p *Plan) float32() bool { return p.cfg.Compute.Precision == "float32" }
