package evaluate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/frugal"
	"github.com/frugal-wf/frugal/frugal/duplex"
	"github.com/frugal-wf/frugal/frugal/surakav"
	"github.com/frugal-wf/frugal/internal/settings"
	"github.com/frugal-wf/frugal/online"
)

// isTrained reports whether a spec asks for a defence to be trained as part of the run.
func isTrained(s spec) bool {
	_, hasModel := s.value("model")
	if _, hasPreset := s.value("preset"); s.name == online.DuplexKind {
		return !hasModel && !hasPreset && len(s.pairs) > 0 // its bare name is a preset too
	}
	return !hasModel && slices.Contains([]string{frugal.FileKind, online.FrugalKind, online.PaletteKind, online.SurakavKind}, s.name)
}

// cost is the overhead that a knob is fitted to, or zero for the preset.
type cost struct {
	Overhead float64 `json:"overhead" range:">0,10" help:"the bandwidth overhead to fit the knob to"`
}

// openTrained checks the settings now, so that a mistake does not wait for its job.
func (p *Plan) openTrained(s spec) (func(*repeat) (candidate, error), error) {
	var (
		agent     frugal.Config
		profiles  online.FrugalConfig
		sets      online.PaletteTraining
		palette   online.PaletteConfig
		generator surakav.Config
		regulator online.SurakavConfig
		policy    duplex.Config
		target    cost
	)
	kind := map[string]struct {
		configs    []any
		knob       string
		needsTimes bool
		add        func(*repeat) candidate
	}{
		frugal.FileKind:    {[]any{&agent}, "", false, func(r *repeat) candidate { return p.frugal(s, agent, r) }},
		online.FrugalKind:  {[]any{&agent, &profiles}, "", false, func(r *repeat) candidate { return p.frugalOnline(s, agent, profiles, r) }},
		online.PaletteKind: {[]any{&sets, &palette, &target}, "slot-share", true, func(r *repeat) candidate { return p.palette(s, sets, palette, target, r) }},
		online.SurakavKind: {[]any{&generator, &regulator, &target}, "delta", true, func(r *repeat) candidate { return p.surakav(s, generator, regulator, target, r) }},
		online.DuplexKind:  {[]any{&policy, &policy.Rules}, "", true, func(r *repeat) candidate { return p.duplex(s, policy, r) }},
	}[s.name]
	err := s.configure(kind.configs...)
	for _, config := range kind.configs {
		err = cmp.Or(err, resolve(config, agent.Recipe))
	}
	if _, given := s.value(kind.knob); given && target.Overhead > 0 {
		err = fmt.Errorf("give overhead or %s, not both, since the overhead sets %[1]s", kind.knob)
	}
	if err == nil && kind.needsTimes {
		err = online.CheckTimed(p.cfg.Data)
	}
	if err != nil {
		return nil, fmt.Errorf("defence %s: %w", s.name, err)
	}
	return func(r *repeat) (candidate, error) { return kind.add(r), nil }, nil
}

// resolve fills in a config's defaults and checks it: by its own method, if its settings depend on each other.
func resolve(config any, recipe string) error {
	switch config := config.(type) {
	case *frugal.Config:
		return config.Resolve()
	case *duplex.Config:
		return config.Resolve()
	default:
		return settings.ResolveWith(config, recipe)
	}
}

// saver is a trained defence.
type saver interface {
	defenses.Defense
	Save(path string, replace bool) error
}

// model is a job that leaves a trained defence in the store.
type model[D saver] struct {
	*job[preparation]
	load func(path string) (D, error)
}

func addModel[D saver](p *Plan, s step, load func(path string) (D, error), train func(ctx context.Context) (D, preparation, error)) model[D] {
	return model[D]{addJob(p, s, func(ctx context.Context) (preparation, error) {
		d, prepared, err := train(ctx)
		if err != nil || prepared.Unreachable != "" {
			return prepared, err
		}
		return prepared, d.Save(p.store.model(s.key), true)
	}), load}
}

func (m model[D]) open(ctx context.Context) (d D, prepared preparation, err error) {
	if prepared, err = m.result(ctx); err != nil || prepared.err() != nil {
		return d, prepared, errors.Join(err, prepared.err())
	}
	d, err = m.load(m.plan.store.model(m.key))
	return d, prepared, m.plan.store.unreadable(m.key, err)
}

func (m model[D]) candidate(secondsPerTrace float64) candidate {
	return candidate{identity: m.key, trained: true, secondsPerTrace: secondsPerTrace,
		open: func(ctx context.Context) (defenses.Defense, preparation, error) { return m.open(ctx) }}
}

// training describes a job that learns from the repeat's training part.
func (p *Plan) training(kind, title string, r *repeat, stage stage, seconds float64, inputs ...any) step {
	return step{key: keyOf(kind, inputs, r.training.digest, r.seed, p.float32()), title: p.title(title, r), stage: stage, seconds: p.onOneCore(seconds)}
}

func (p *Plan) agent(s spec, cfg frugal.Config, r *repeat) model[*frugal.Agent] {
	goodsample := min(len(r.training.Set), cfg.GoodsampleSize*len(r.training.Sites()))
	training := p.training("agent", "train the agent of "+s.String(), r, stageFit, agentSecondsPerExample*float64(goodsample), cfg)
	load := func(path string) (*frugal.Agent, error) { return frugal.Load(path, p.compute) }
	return addModel(p, training, load, func(ctx context.Context) (_ *frugal.Agent, prepared preparation, _ error) {
		cfg.Data, cfg.Seed, cfg.Compute, cfg.Checkpoint = r.training.Set, r.seed, p.compute, p.store.checkpoint(training.key)
		cfg.Progress = func(at frugal.Progress) {
			if at.Phase == "policy" {
				p.tracker.advance(training.key, at.Done, at.Total)
			}
		}
		result, err := frugal.Train(ctx, cfg)
		if err != nil {
			return nil, prepared, err
		}
		switch {
		case !result.Report.ClassifierLearned:
			prepared.Trouble = "The classifier that rewards its agent did not learn the sites."
		case !result.Report.Learned:
			prepared.Trouble = "Its policy does not do clearly better than an untrained one and than random places."
		}
		return result.Agent, prepared, nil
	})
}

func (p *Plan) frugal(s spec, cfg frugal.Config, r *repeat) candidate {
	return p.rememberDraws(p.agent(s, cfg, r).candidate(agentSecondsPerTrace))
}

func (p *Plan) frugalOnline(s spec, agentConfig frugal.Config, cfg online.FrugalConfig, r *repeat) candidate {
	agent := p.agent(s, agentConfig, r)
	building := p.training("profiles", "make the profiles of "+s.String(), r, stageAdjust, agentSecondsPerTrace*float64(len(r.training.Set)), agent.key, cfg)
	return addModel(p, building, online.LoadFrugal, func(ctx context.Context) (*online.Frugal, preparation, error) {
		trained, prepared, err := agent.open(ctx)
		if err != nil {
			return nil, prepared, err
		}
		d, err := online.BuildFrugal(ctx, trained, r.training.Set, p.draw(r, trainingCopy))
		if err == nil {
			d, err = d.With(cfg)
		}
		return d, prepared, err
	}).candidate(liveSecondsPerTrace)
}

func (p *Plan) palette(s spec, sets online.PaletteTraining, cfg online.PaletteConfig, target cost, r *repeat) candidate {
	sets.Seed = r.seed
	base := addModel(p, p.training("palette", "train "+s.String(), r, stageFit, paletteSeconds, sets), online.LoadPalette,
		func(ctx context.Context) (*online.Palette, preparation, error) {
			d, err := online.TrainPalette(ctx, r.training.Set, sets)
			return d, preparation{}, err
		})
	return adjusted(s, base, cfg, target, r, func(d *online.Palette) string { return fmt.Sprint("slot-share=", d.Config().SlotShare) })
}

func (p *Plan) surakav(s spec, generator surakav.Config, cfg online.SurakavConfig, target cost, r *repeat) candidate {
	training := p.training("surakav", "train "+s.String(), r, stageFit, generatorSecondsPerStep*float64(generator.Steps), generator)
	base := addModel(p, training, online.LoadSurakav, func(ctx context.Context) (_ *online.Surakav, prepared preparation, _ error) {
		generator.Seed, generator.Compute = r.seed, p.compute
		generator.Progress = func(done, total int) { p.tracker.advance(training.key, done, total) }
		d, report, err := surakav.Train(ctx, r.training.Set, generator)
		if !report.Learned {
			prepared.Trouble = "Its generator did not learn: the loads that it makes up are unlike the real ones."
		}
		return d, prepared, err
	})
	return adjusted(s, base, cfg, target, r, func(d *online.Surakav) string { return fmt.Sprintf("delta=%.4g", *d.Config().Delta) })
}

func (p *Plan) duplex(s spec, cfg duplex.Config, r *repeat) candidate {
	training := p.training("duplex", "train "+s.String(), r, stageFit, duplexSecondsPerUpdate*float64(cfg.Updates), cfg, cfg.Rules)
	return addModel(p, training, online.LoadDuplex, func(ctx context.Context) (_ *online.Duplex, prepared preparation, _ error) {
		cfg.Seed, cfg.Compute, cfg.Checkpoint = r.seed, p.compute, p.store.checkpoint(training.key)
		cfg.Progress = func(at duplex.Progress) { p.tracker.advance(training.key, min(at.Done, at.Total), at.Total) }
		d, report, err := duplex.Train(ctx, r.training.Set, cfg)
		if !report.WithinBudget {
			prepared.Trouble = "Its policy costs more than its budget."
		}
		return d, prepared, err
	}).candidate(liveSecondsPerTrace)
}

// adjustable is a trained defence that has settings of type C, and a knob.
type adjustable[D, C any] interface {
	saver
	With(cfg C) (D, error)
	Fit(ctx context.Context, overhead float64, training dataset.Set, draw defenses.Draw) (D, error)
}

// adjusted is a job of its own, so that a sweep over the overhead trains only once.
func adjusted[D adjustable[D, C], C any](s spec, base model[D], cfg C, target cost, r *repeat, knob func(D) string) candidate {
	p := base.plan
	adjusting := p.training("adjust", "set up "+s.String(), r, stageAdjust, liveSecondsPerTrace*float64(len(r.training.Set)), base.key, cfg, target, p.cfg.Link)
	return addModel(p, adjusting, base.load, func(ctx context.Context) (D, preparation, error) {
		d, prepared, err := base.open(ctx)
		if err == nil {
			d, err = d.With(cfg)
		}
		if err != nil || target.Overhead == 0 {
			return d, prepared, err
		}
		if d, err = d.Fit(ctx, target.Overhead, r.training.Set, p.draw(r, trainingCopy)); err == nil {
			prepared.Fitted = knob(d)
		}
		prepared, err = prepared.afterFit(ctx, err)
		return d, prepared, err
	}).candidate(liveSecondsPerTrace)
}
