package main

import (
	"context"
	"fmt"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/frugal/duplex"
)

func (a *app) trainDuplex(ctx context.Context, flags *trainFlags, traces dataset.Set) (trained, error) {
	seconds := func(s float64) string { return fmt.Sprintf("%.2f s", s) }
	cfg, updates := flags.duplex, a.console.progress("policy, updates")
	cfg.Overhead, cfg.Seed, cfg.Compute = flags.config.Overhead, flags.config.Seed, flags.config.Compute
	cfg.Checkpoint, cfg.CheckpointEvery = flags.config.Checkpoint, flags.config.CheckpointEvery
	cfg.Progress = func(p duplex.Progress) {
		updates.update(p.Done, p.Total, fmt.Sprintf("classifier %s, bandwidth %s, delay %s",
			percent(p.Accuracy), percent(p.Costs.BandwidthOverhead), seconds(p.Costs.MeanDelaySeconds)))
	}
	defense, report, err := duplex.Train(ctx, traces, cfg)
	if err != nil {
		return trained{}, err
	}
	if !report.WithinBudget {
		a.log.Warn("the policy costs more than its budget; allow it more, or give it more --policy-updates")
	}
	result := struct {
		output
		duplex.Report
	}{flags.output(), report}
	return trained{defense, result, table{
		{"bandwidth overhead", percent(report.BandwidthOverhead)},
		{"time overhead", percent(report.TimeOverhead)},
		{"the same, if delays propagate", percent(report.Propagated.TimeOverhead)},
		{"mean delay", seconds(report.MeanDelaySeconds)},
		{"longest possible wait", seconds(defense.MaxWait())},
		{"written to", flags.out.path},
	}}, nil
}
