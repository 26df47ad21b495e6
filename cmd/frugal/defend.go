package main

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/frugal"
)

type defendFlags struct {
	data      []string
	spec, out string
	seed      uint64
	compute   frugal.Compute
	write     dataset.WriteOptions
}

type defendResult struct {
	Defense string `json:"defense"`
	Traces  int    `json:"traces"`
	Out     string `json:"out"`
	defenses.Costs
}

func (a *app) defendCommand() *cobra.Command {
	var flags defendFlags
	cmd := &cobra.Command{
		Use:   "defend --data PATH --defense SPEC --out DIR",
		Short: "Write defended traces",
		Long: `Defend a data set, write one file of cell text per trace, and report what the defence cost.

SPEC is a file from frugal train, or name[:key=value,...].
The names are: ` + strings.Join(a.catalogue(frugal.Compute{}).Names(), ", ") + ".",
		Example: "  frugal defend --data traces --defense random:overhead=0.3 --out defended",
		Args:    onlyFlags,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.defend(cmd.Context(), flags) },
	}
	addDataFlag(cmd, &flags.data)
	addRequiredFlag(cmd, &flags.spec, "defense", "the defence's `SPEC`")
	addRequiredFlag(cmd, &flags.out, "out", "write the traces into `DIR`")
	cmd.Flags().BoolVar(&flags.write.MarkDummies, "mark-dummies", false, "add a third column: 1 for a dummy, 0 for a real cell")
	addForceFlag(cmd, &flags.write.Replace)
	addSeedFlag(cmd, &flags.seed)
	addComputeFlags(cmd, &flags.compute)
	return cmd
}

// draw returns the pass that the flags describe, with its progress on standard error.
func (a *app) draw(seed uint64, compute frugal.Compute) defenses.Draw {
	cells := a.console.progress("defending, cells")
	return defenses.Draw{Seed: seed, Threads: compute.Threads, Progress: func(done, total int) { cells.update(int64(done), int64(total), "") }}
}

func (a *app) defend(ctx context.Context, flags defendFlags) error {
	if err := checkSparesInputs(flags.out, flags.data); err != nil {
		return err
	}
	if err := dataset.CheckOutputDir(flags.out, flags.write.Replace); err != nil {
		return err
	}
	defense, err := a.catalogue(flags.compute).Open(flags.spec)
	if err != nil {
		return err
	}
	traces, err := a.loadData(ctx, flags.data)
	if err != nil {
		return err
	}
	defended, costs, err := defenses.Apply(ctx, defense, traces, a.draw(flags.seed, flags.compute))
	if err != nil {
		return err
	}
	a.log.Info("writing", "into", flags.out)
	if err := dataset.WriteCellText(ctx, flags.out, defended, flags.write); err != nil {
		return err
	}
	return a.print(defendResult{Defense: flags.spec, Traces: len(defended), Out: flags.out, Costs: costs}, table{
		{"defence", flags.spec},
		{"traces", strconv.Itoa(len(defended))},
		{"bandwidth overhead", percent(costs.BandwidthOverhead)},
		{"time overhead", percent(costs.TimeOverhead)},
		{"mean delay", fmt.Sprintf("%.3f s", costs.MeanDelaySeconds)},
		{"written to", flags.out},
	})
}
