package attacks

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// Report says how a model was trained.
type Report struct {
	// Imported says that another program trained it, so that the rest is unknown.
	Imported bool `json:"imported"`
	// RetrainedAgainst names the defence that the trainer applied to the traces. It is empty for a fixed attacker.
	RetrainedAgainst string `json:"retrained_against"`
	// FittedSpec opens that defence with its knob as the trainer fitted it, if it was given an overhead to reach.
	FittedSpec string `json:"fitted_spec,omitempty"`
	// ReadsTimes says that the model refuses traces that have only directions.
	ReadsTimes       bool `json:"reads_times"`
	TrainingTraces   int  `json:"training_traces"`
	ValidationTraces int  `json:"validation_traces"`
	// ValidationAccuracy is the whole attack's, and SimpleAccuracy that of a few trees over totals. Both are zero
	// when there are no validation traces.
	ValidationAccuracy float64 `json:"validation_accuracy"`
	SimpleAccuracy     float64 `json:"simple_accuracy"`
	// Learned is false when the model's accuracy says nothing about a defence. Trouble then says why.
	Learned bool   `json:"learned"`
	Trouble string `json:"trouble,omitempty"`
	// History has the fields Epochs, Kept and TracesPerSecond.
	supervised.History
}

// Train fits an attack to cfg.Data.
func Train(ctx context.Context, cfg Config) (*Model, error) {
	if err := cfg.resolve(); err != nil {
		return nil, err
	}
	task, report, err := cfg.newTask(ctx)
	if err != nil {
		return nil, err
	}
	attack, err := cfg.build(task.Sites)
	if err != nil {
		return nil, err
	}
	start := time.Now()
	if report.History, err = attack.fit(ctx, task); err != nil {
		return nil, err
	}
	report.TracesPerSecond = cmp.Or(report.TracesPerSecond, float64(len(task.training))/time.Since(start).Seconds())
	model := newModel(attack, &cfg, task.Sites, report)
	if err := model.checkLearning(ctx, task); err != nil {
		return nil, err
	}
	return model, nil
}

// newTask splits the traces, and then fits the defence to the training part alone.
func (cfg *Config) newTask(ctx context.Context) (task Task, report Report, err error) {
	training, validation, err := supervised.Split(cfg.Data, *cfg.Validation, cfg.Seed)
	if err != nil {
		return task, report, err
	}
	if err := errors.Join(cfg.Pretraining.Validate(), cfg.noteTimes()); err != nil {
		return task, report, err
	}
	defense := cfg.Defense
	// Epoch e draws copy e. Copy 0, which callers get by default for their test traces, stays unseen.
	draw := func(epoch int) defenses.Draw {
		return defenses.Draw{Seed: cfg.Seed, Copy: epoch, Threads: cfg.Compute.Threads, Link: cfg.Link}
	}
	if _, undefended := defense.(defenses.None); undefended {
		defense = nil
	}
	if defense != nil {
		if defense, report.FittedSpec, err = defenses.Fit(ctx, defense, training, draw(1)); err != nil {
			return task, report, err
		}
		report.RetrainedAgainst = defense.Name()
	}
	task = Task{
		Sites: cfg.Data.Sites(), Defended: defense != nil, Seed: cfg.Seed, Threads: cfg.threads(),
		training: training, pretraining: training, progress: cfg.Progress,
	}
	task.observe = func(ctx context.Context, traces dataset.Set, epoch int) (_ dataset.Set, err error) {
		if defense != nil {
			traces, _, err = defenses.Apply(ctx, defense, traces, draw(epoch))
		}
		return observed(traces, dataset.Trace.Observed), err
	}
	if len(cfg.Pretraining) > 0 {
		task.pretraining = cfg.Pretraining
	}
	if cfg.Shots > 0 {
		task.training = firstPerSite(training, cfg.Shots)
	}
	report.ReadsTimes, report.TrainingTraces, report.ValidationTraces = cfg.readsTimes(), len(task.training), len(validation)
	task.Validation, err = task.observe(ctx, validation, 1)
	return task, report, err
}

// noteTimes records whether every trace has times, and refuses the data if the attack needs what is missing.
func (cfg *Config) noteTimes() error {
	err := cmp.Or(cfg.requireTimes(cfg.Data), cfg.requireTimes(cfg.Pretraining))
	if cfg.timed = err == nil; cfg.timed || cfg.needsTimes() {
		return err
	}
	// Doing without the times that most traces have would weaken the attack unseen.
	if cfg.Custom == nil && recipes[cfg.Attack].likesTimes && slices.ContainsFunc(cfg.Data, func(t dataset.Trace) bool { return len(t.Times) > 0 }) {
		return fmt.Errorf("attack %s %w, although others have times; give it traces of one kind", cfg.Attack, supervised.RequireTimes(cfg.Data))
	}
	return nil
}

func (cfg *Config) requireTimes(traces dataset.Set) error {
	if err := supervised.RequireTimes(traces); err != nil {
		return fmt.Errorf("attack %s %w; for such traces, train df or aligned on them", cfg.Attack, err)
	}
	return nil
}

// observed returns a copy of the set, with hide applied to each trace.
func observed(traces dataset.Set, hide func(dataset.Trace) dataset.Trace) dataset.Set {
	seen := make(dataset.Set, len(traces))
	for i, trace := range traces {
		seen[i] = hide(trace)
	}
	return seen
}
