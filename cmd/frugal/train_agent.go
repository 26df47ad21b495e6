package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/frugal"
)

func (a *app) trainFrugal(ctx context.Context, flags *trainFlags, traces dataset.Set) (trained, error) {
	agent, report, err := a.trainAgent(ctx, flags, traces)
	if err != nil {
		return trained{}, err
	}
	result := struct {
		output
		*frugal.Report
	}{flags.output(), report}
	return trained{agent, result, trainTable(flags.out.path, *report)}, nil
}

func (a *app) trainAgent(ctx context.Context, flags *trainFlags, traces dataset.Set) (_ *frugal.Agent, _ *frugal.Report, err error) {
	cfg := flags.config
	cfg.Data = traces
	if flags.holdout != nil {
		if cfg.Holdout, err = a.loadData(ctx, flags.holdout); err != nil {
			return nil, nil, err
		}
	}
	result, err := frugal.Train(ctx, a.watched(cfg))
	if err != nil {
		return nil, nil, err
	}
	switch {
	case !result.Report.ClassifierLearned:
		a.log.Warn("the classifier did not learn the sites, so its rewards taught the policy nothing")
	case !result.Report.Learned:
		a.log.Warn("the policy did not learn: it does not do clearly better than an untrained one and than random places")
	}
	return result.Agent, &result.Report, nil
}

// watched returns cfg with its progress and its log on standard error.
func (a *app) watched(cfg frugal.Config) frugal.Config {
	phases := map[string]*progress{
		"classifier": a.console.progress("classifier, epochs"),
		"encoder":    a.console.progress("encoder, epochs"),
		"policy":     a.console.progress("policy, dummy cells"),
	}
	cfg.Progress = func(p frugal.Progress) { phases[p.Phase].count(p.Done, p.Total) }
	cfg.Logger = a.log
	return cfg
}

func trainTable(out string, report frugal.Report) table {
	holdout := "unseen by the policy"
	if !report.HoldoutUnseen {
		holdout = "that include the policy's own training traces"
	}
	rewards := func(name string, r frugal.MeanReward) []string {
		both := func(e frugal.EpisodeReward) string { return fmt.Sprintf("%.2f, %.2f", e.Step, e.Final) }
		return []string{name, both(r.Fixed), both(r.Adapted)}
	}
	return table{
		{"Goodsample", fmt.Sprintf("%d traces", report.GoodsampleTraces)},
		{"steps", fmt.Sprintf("%d, at %.0f a second", report.Steps, float64(report.Steps)/report.PolicySeconds)},
		{"updates", strconv.Itoa(report.Updates)},
		{"written to", out},
		{},
		{fmt.Sprintf("Mean reward per step, and at the end, on %d traces %s (higher fools the classifier more):", report.HoldoutTraces, holdout)},
		{"defence", "fixed classifier", "fine-tuned on frugal"},
		rewards("frugal", report.Policy),
		rewards("untrained", report.Untrained),
		rewards("random", report.Random),
		rewards("dump", report.Dump),
		{},
		{"This is no measure of protection. For that, retrain an attacker: frugal attack train --defense " + out},
	}
}
