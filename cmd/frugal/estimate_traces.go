package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/estimator"
	"github.com/frugal-wf/frugal/estimator/deep"
)

func (a *app) estimateTraces(ctx context.Context, flags estimateFlags) error {
	defense, err := a.catalogue(flags.compute).Open(flags.spec)
	if err != nil {
		return err
	}
	traces, err := a.loadData(ctx, flags.data)
	if err != nil {
		return err
	}
	if flags.method == methodDeepSE {
		return a.estimateDeep(ctx, flags, traces, defense)
	}
	options, err := a.estimatorOptions(flags)
	if err != nil {
		return err
	}
	traces, left, err := deep.Usable(traces)
	if err != nil {
		return err
	}
	a.warnOfLeftOut(left)
	draw := a.draw(flags.seed, flags.compute, flags.link)
	traces, applied, err := deep.Defend(ctx, defense, traces, draw)
	if err != nil {
		return err
	}
	if flags.method == methodWFES {
		return a.estimateWFES(ctx, traces, measured{applied, left}, options)
	}
	return a.estimateWeFDE(ctx, traces, measured{applied, left}, options)
}

// measured says which traces an estimate saw.
type measured struct {
	Defense deep.Defense `json:"defense"`
	LeftOut deep.LeftOut `json:"left_out"`
}

func (a *app) warnOfLeftOut(left deep.LeftOut) {
	if left.FailedLoads > 0 {
		a.log.Warn(fmt.Sprintf("left out %d failed loads, of under %d cells, which would flatter every defence", left.FailedLoads, dataset.MinCells))
	}
	if count := len(left.Sites); count > 0 {
		a.log.Warn(fmt.Sprintf("left out %d sites with too few other loads, such as %q", count, left.Sites[:min(count, listedRows)]))
	}
}

func (a *app) estimateDeep(ctx context.Context, flags estimateFlags, traces dataset.Set, defense defenses.Defense) error {
	embeddings, err := deep.Named(flags.embeddings, flags.epochs, traces)
	if err != nil {
		return err
	}
	training := a.console.progress("training")
	result, err := deep.Estimate(ctx, deep.Config{
		Data: traces, Defense: defense, Link: flags.link, Embeddings: embeddings, Folds: flags.folds, SkipCurve: flags.noCurve,
		Distance: estimator.Distance(flags.distance), BaseRate: flags.baseRate, Dir: flags.work, Jobs: flags.jobs,
		Seed: flags.seed, Compute: flags.compute,
		Progress: func(p deep.Progress) {
			if p.Epoch.Number == 0 {
				a.log.Info(fmt.Sprintf("fold %d of %d: training %s on %.0f %% of its traces", p.Fold, p.Folds, p.Embedding, 100*p.Share))
			}
			training.share(p.Done)
		},
	})
	if err != nil {
		return err
	}
	a.console.clearStatus()
	a.warnOfLeftOut(result.LeftOut)
	text := append(defenseRows(result.Defense), table{
		{"folds", strconv.Itoa(len(result.Folds))},
		{"Bayes error", fmt.Sprintf("%s ± %.1f", percent(result.BER), 100*result.BERSpread)},
		{"leak", fmt.Sprintf("%s ± %.3f", leakOf(result.MIBits, result.Bounds.EntropyBits), result.MIBitsSpread)},
	}...)
	byEmbedding := table{nil, {"embedding", "Bayes error", "leak", "retrained attack's error", "seconds"}}
	for _, e := range result.Embeddings {
		if e.Trouble != "" {
			a.log.Warn(e.Name + " did not learn, so its figures say nothing about a defence: " + e.Trouble)
		}
		byEmbedding = append(byEmbedding, []string{e.Name, percent(e.BER), bits(e.MIBits), percent(*e.AttackError), fmt.Sprintf("%.0f", e.Seconds)})
	}
	text = append(text, a.explainEstimate(result.Result, "traces ("+result.CurveEmbedding+", fold 1)")...)
	return a.print(result, append(text, byEmbedding...))
}

func (a *app) estimateWFES(ctx context.Context, traces dataset.Set, input measured, options estimator.Options) error {
	result, err := estimator.WFES(ctx, traces, options)
	if err != nil {
		return err
	}
	text := append(defenseRows(input.Defense), table{
		{"Bayes error", percent(result.BER) + " (of hand-made features; learned ones often show less)"},
		{},
		{"features", "Bayes error", "nearest neighbour's error", "epsilon"},
	}...)
	for _, set := range result.FeatureSets {
		text = append(text, []string{set.Features, percent(set.BER), percent(set.NNError), fmt.Sprintf("%.3f", set.Epsilon)})
	}
	return a.print(struct {
		estimator.WFESResult
		measured
	}{result, input}, text)
}

func (a *app) estimateWeFDE(ctx context.Context, traces dataset.Set, input measured, options estimator.Options) error {
	result, err := estimator.WeFDE(ctx, traces, options)
	if err != nil {
		return err
	}
	text := append(defenseRows(input.Defense), table{
		{"joint leak", leakOf(result.MIBits, result.EntropyBits) + " (high for any defence)"},
		{},
		{"group", "its leakiest feature", "leak"},
	}...)
	listed := make(map[string]bool)
	for _, feature := range result.Ranking {
		if !listed[feature.Group] {
			listed[feature.Group] = true
			text = append(text, []string{feature.Group, strconv.Itoa(feature.Index), bits(feature.MIBits)})
		}
	}
	return a.print(struct {
		estimator.WeFDEResult
		measured
	}{result, input}, text)
}

func defenseRows(d deep.Defense) table {
	return table{
		{"defence", cmp.Or(d.FittedSpec, d.Name)},
		{"overhead", fmt.Sprintf("%s bandwidth, %s time", percent(d.BandwidthOverhead), percent(d.TimeOverhead))},
	}
}
