package evaluate

import (
	"context"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/estimator/deep"
)

// deepPlan is what all of a plan's DeepSE-WF jobs share.
type deepPlan struct {
	data part
	// attacker stands for a fold's embeddings when their time is guessed.
	attacker attacker
}

func (p *Plan) planDeep() {
	fewest := len(p.cfg.Data)
	for _, traces := range p.cfg.Data.BySite() {
		fewest = min(fewest, len(traces))
	}
	usable, _, err := deep.Usable(p.cfg.Data) // here, since another tool's padding hides which loads failed
	switch {
	case p.cfg.Protocol != Standard:
		p.notice(NoDeepSE, "", "DeepSE-WF did not run: it belongs to the standard protocol.")
	case fewest < deep.MinTraces:
		p.notice(NoDeepSE, "", "DeepSE-WF did not run: it needs %d traces of every site, and one has %d.", deep.MinTraces, fewest)
	case err != nil:
		p.notice(NoDeepSE, "", "DeepSE-WF did not run: %v.", err)
	default:
		p.deep = &deepPlan{newPart(usable), attacker{config: attacks.Config{Attack: defaultAttack, Epochs: p.cfg.Epochs}}}
	}
}

// addDeep plans DeepSE-WF for the first repeat alone, since its own five folds cover all of the data.
func (r *run) addDeep() {
	p, data := r.plan, r.plan.deep.data
	k := keyOf("deepse", r.identity, data.digest, r.repeat.seed, p.cfg.Epochs, r.link(), p.float32())
	const folds = 5
	fold := r.training(&p.deep.attacker, r.repeat.trials[0]) // a trial has about as many traces as a fold
	seconds := func(ctx context.Context) (float64, error) {
		seconds, err := fold.seconds(ctx)
		return folds * seconds, err
	}
	r.deep = addDefenseJob(r, step{key: k, title: "run DeepSE-WF on " + r.subject.name, stage: stageRetrainOnTrained, seconds: seconds},
		func(ctx context.Context, d defenses.Defense) (*Leak, error) {
			cfg := deep.Config{
				Data: r.given(data.Set), Defense: d, Link: r.link(), SkipCurve: true, Jobs: 1,
				Dir: p.store.Path(k, ".folds"), Seed: r.repeat.seed, Compute: p.compute,
				Progress: func(at deep.Progress) { p.tracker.advance(k, int(1000*at.Done), 1000) },
			}
			var err error
			if cfg.Embeddings, err = deep.Named(nil, p.cfg.Epochs, cfg.Data); err != nil {
				return nil, err
			}
			result, err := deep.Estimate(ctx, cfg)
			return newLeak(result.Result, "deepse-wf"), err
		})
}
