package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/frugal"
	"github.com/frugal-wf/frugal/internal/replay"
	"github.com/frugal-wf/frugal/transport"
)

type replayFlags struct {
	defendFlags
	replay.Config
}

type replayResult struct {
	defendResult
	Detect         bool    `json:"detect"`
	MeanLagSeconds float64 `json:"mean_lag_seconds"`
	// Simulated is what the simulator gives for the same traces, link and seed.
	Simulated defenses.Costs `json:"simulated"`
}

// worryingLag is the mean lag, in seconds, that is as long as a slot of the faster defences.
const worryingLag = 0.01

func (a *app) replayCommand() *cobra.Command {
	var flags replayFlags
	cmd := &cobra.Command{
		Use:   "replay --data PATH --defense SPEC --out DIR",
		Short: "Play traces through the real transport, and record what an observer sees",
		Long: `Play each trace in real time through a client and a bridge on loopback, write the frames that pass the client as
one file of cell text per trace, and report the costs beside the simulator's.

The defence must be a live one.`,
		Example: "  frugal replay --data traces --defense regulator --out replayed\n" +
			"  frugal replay --data traces --defense regulator --propagate --detect --out browsed",
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.replay(cmd.Context(), flags) },
	}
	a.addDataFlag(cmd, &flags.data)
	addRequiredFlag(cmd, &flags.spec, "defense", "the live defence's `SPEC`")
	addRequiredFlag(cmd, &flags.out, "out", "write the traces into `DIR`")
	cmd.Flags().BoolVar(&flags.write.MarkDummies, "mark-dummies", false, "add a third column: 1 for a frame without data, else 0")
	cmd.Flags().BoolVar(&flags.Detect, "detect", false, "announce nothing, so that the client finds loads in the traffic as under a plain browser")
	addSettingFlags(cmd, &flags.Config)
	addLinkFlags(cmd, &flags.link)
	addForceFlag(cmd, &flags.write.Replace)
	addSeedFlag(cmd, &flags.seed)
	addThreadsFlag(cmd, &flags.compute.Threads)
	return cmd
}

func (a *app) replay(ctx context.Context, flags replayFlags) error {
	if err := flags.checkOut(); err != nil {
		return err
	}
	defense, err := transport.Open(a.catalogue(frugal.Compute{}), flags.spec)
	if err != nil {
		return err
	}
	traces, err := a.loadData(ctx, flags.data)
	if err != nil {
		return err
	}
	// The simulation comes first, since it finds in moments what would fail only after hours of playing.
	draw := defenses.Draw{Seed: flags.seed, Link: flags.link}
	_, simulated, err := defenses.Apply(ctx, defense, traces, draw)
	if err != nil {
		return err
	}
	draw.Progress = a.console.progress("replaying, cells").count
	played, err := replay.Run(ctx, defense, traces, draw, flags.Config)
	if err != nil {
		return err
	}
	if played.MeanLagSeconds > worryingLag {
		a.log.Warn("this machine did not keep up, so the times are off; lower --parallel", "mean_lag_seconds", played.MeanLagSeconds)
	}
	if err := dataset.WriteCellText(ctx, flags.out, played.Traces, flags.write); err != nil {
		return err
	}
	result := replayResult{
		defendResult{Defense: flags.spec, Traces: len(traces), Out: flags.out, Costs: played.Costs, Link: flags.link, Traits: defense.Traits()},
		flags.Detect, played.MeanLagSeconds, simulated,
	}
	return a.print(result, result.table())
}

func (r replayResult) table() table {
	if r.Detect {
		r.Traits.Label, r.Traits.End = false, false
	}
	return append(r.defendResult.table(), table{
		{"simulator's costs", fmt.Sprintf("%s, %s, %.3f s", percent(r.Simulated.BandwidthOverhead), percent(r.Simulated.TimeOverhead), r.Simulated.MeanDelaySeconds)},
		{"replay's own lag", fmt.Sprintf("%.1f ms a cell", 1000*r.MeanLagSeconds)},
	}...)
}
