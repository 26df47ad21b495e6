package evaluate

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/frugal-wf/frugal/attacks"
)

// attacker is one of the run's attacks.
type attacker struct {
	name       string
	config     attacks.Config
	needsTimes bool

	calibration     sync.Once
	secondsPerTrace float64
	epochs          int
	err             error
}

func (p *Plan) addAttackers() error {
	cfg := &p.cfg
	switch {
	case len(cfg.Attacks) > 0:
	case cfg.Full:
		cfg.Attacks = slices.DeleteFunc(attacks.Names(), func(name string) bool {
			return !p.timed && attacks.NeedsTimes(attacks.Config{Attack: name})
		})
	case len(cfg.OwnAttacks) == 0:
		cfg.Attacks = []string{defaultAttack}
	}
	for _, text := range cfg.Attacks {
		s := parseSpec(text)
		a := &attacker{name: text, config: attacks.Config{Attack: s.name, Epochs: cfg.Epochs}}
		if err := attacks.CheckName(s.name); err != nil {
			return err
		}
		err := s.configure(&a.config)
		trained := a.config
		trained.Data = cfg.Data
		switch a.needsTimes = attacks.NeedsTimes(a.config); {
		case err != nil:
		case a.config.Validation != nil || a.config.Attack != s.name:
			err = errors.New("the evaluation sets its attack and its validation")
		case a.needsTimes && !p.timed:
			err = errors.New("it reads the cells' times, and the traces have only directions")
		case !p.timed && attacks.NeedsTimes(trained):
			err = errors.New("it would learn the cells' times, and the test traces have only directions")
		}
		if err != nil {
			return fmt.Errorf("attack %s: %w", s.name, err)
		}
		if err := a.config.Check(); err != nil {
			return err
		}
		p.attackers = append(p.attackers, a)
	}
	for _, own := range cfg.OwnAttacks {
		p.attackers = append(p.attackers, &attacker{name: own.Name(), config: attacks.Config{Attack: "own " + own.Name(), Custom: own}})
	}
	return nil
}

const defaultAttack = "aligned"

// training is an attacker's, for one trial of a run.
type training struct {
	key      key
	run      *run
	attacker *attacker
	trial    trial
	// model trains, unless keep has replaced it.
	model func(ctx context.Context) (*attacks.Model, error)
	// kept says that several tests share the model.
	kept bool
}

func (r *run) training(a *attacker, t trial) *training {
	p := r.plan
	tr := &training{run: r, attacker: a, trial: t,
		key: keyOf("attacker", a.config, r.identity, t.learn.digest, t.page, r.repeat.seed, r.repeat.validation, r.link(), p.float32())}
	tr.model = tr.train
	return tr
}

func (t *training) train(ctx context.Context) (*attacks.Model, error) {
	r, cfg := t.run, t.attacker.config
	d, _, err := r.open(ctx)
	if err != nil {
		return nil, err
	}
	cfg.Data, cfg.Defense, cfg.Link = t.trial.labelled(r.given(t.trial.learn.Set)), t.trial.adapted(d), r.plan.cfg.Link
	cfg.Validation, cfg.Seed, cfg.Compute = &r.repeat.validation, r.repeat.seed, r.plan.compute
	cfg.Progress = func(e attacks.Epoch) { r.plan.tracker.advance(t.key, e.Number, e.Of) }
	return attacks.Train(ctx, cfg)
}

func (t *training) step(stage stage) step {
	title := fmt.Sprintf("train %s against %s", t.attacker.name, t.run.subject.name)
	return step{key: t.key, title: t.run.plan.title(title, t.run.repeat, t.trial.title), stage: stage, seconds: t.seconds}
}

// keep has the model trained only once: in a job of its own or, since a user's attack may not be one that can be saved,
// in memory. Other models are dropped after their one test, as there can be thousands.
func (t *training) keep(stage stage) *training {
	p := t.run.plan
	t.kept = true
	if t.attacker.config.Custom != nil {
		var mu sync.Mutex
		var model *attacks.Model
		t.model = func(ctx context.Context) (_ *attacks.Model, err error) {
			mu.Lock()
			defer mu.Unlock()
			if model == nil {
				model, err = t.train(ctx)
			}
			return model, err
		}
		return t
	}
	saving := addJob(p, t.step(stage), func(ctx context.Context) (saved bool, err error) {
		model, err := t.train(ctx)
		if err != nil {
			return false, t.run.tolerate(err)
		}
		return true, model.Save(p.store.model(t.key), true)
	})
	t.model = func(ctx context.Context) (*attacks.Model, error) {
		if _, err := saving.result(ctx); err != nil {
			return nil, err
		}
		model, err := attacks.Load(p.store.model(t.key), p.compute)
		return model, p.store.unreadable(t.key, err)
	}
	return t
}
