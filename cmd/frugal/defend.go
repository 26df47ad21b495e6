package main

import (
	"context"
	"fmt"
	"slices"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/frugal"
)

type defendFlags struct {
	data, fitOn []string
	link        defenses.Link
	spec, out   string
	seed        uint64
	compute     frugal.Compute
	write       dataset.WriteOptions
}

type defendResult struct {
	Defense string `json:"defense"`
	// Fitted is the spec that repeats a defence whose knob was fitted.
	Fitted string `json:"fitted,omitempty"`
	Traces int    `json:"traces"`
	Out    string `json:"out"`
	defenses.Costs
	defenses.Link
	Traits defenses.Traits `json:"traits"`
}

func (a *app) defendCommand() *cobra.Command {
	var flags defendFlags
	cmd := &cobra.Command{
		Use:   "defend --data PATH --defense SPEC --out DIR",
		Short: "Write defended traces",
		Long: `Defend a data set, write one file of cell text per trace, and report what the defence cost.
Delays are far too low unless --propagate passes them on, as a real page load does.`,
		Example: "  frugal defend --data traces --defense random:overhead=0.3 --out defended\n" +
			"  frugal defend --data traces --defense regulator --propagate --out defended",
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.defend(cmd.Context(), flags) },
	}
	a.addDataFlag(cmd, &flags.data)
	addRequiredFlag(cmd, &flags.spec, "defense", "the defence's `SPEC`")
	addRequiredFlag(cmd, &flags.out, "out", "write the traces into `DIR`")
	cmd.Flags().BoolVar(&flags.write.MarkDummies, "mark-dummies", false, "add a third column: 1 for a dummy, 0 for a real cell")
	addLinkFlags(cmd, &flags.link)
	cmd.Flags().StringArrayVar(&flags.fitOn, "fit-on", nil, "fit overhead= on the training set at `PATH` (default: --data is that set)")
	addForceFlag(cmd, &flags.write.Replace)
	addSeedFlag(cmd, &flags.seed)
	addComputeFlags(cmd, &flags.compute)
	return cmd
}

// draw returns the pass that the flags describe, with its progress on standard error.
func (a *app) draw(seed uint64, compute frugal.Compute, link defenses.Link) defenses.Draw {
	return defenses.Draw{Seed: seed, Link: link, Threads: compute.Threads, Progress: a.console.progress("defending, cells").count}
}

// checkOut refuses, before any long work, a folder that could not be written or that holds an input.
func (f defendFlags) checkOut() error {
	if err := checkSparesInputs(f.out, slices.Concat(f.data, f.fitOn)); err != nil {
		return err
	}
	return dataset.CheckOutputDir(f.out, f.write.Replace)
}

func (a *app) defend(ctx context.Context, flags defendFlags) error {
	if err := flags.checkOut(); err != nil {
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
	training := traces
	if len(flags.fitOn) > 0 {
		if training, err = a.loadData(ctx, flags.fitOn); err != nil {
			return err
		}
	}
	draw := a.draw(flags.seed, flags.compute, flags.link)
	defense, fitted, err := defenses.Fit(ctx, defense, training, draw)
	if err != nil {
		return err
	}
	if fitted != "" && len(flags.fitOn) == 0 {
		a.log.Info("fitted on --data; defend test traces with the fitted spec or with --fit-on", "spec", fitted)
	}
	defended, costs, err := defenses.Apply(ctx, defense, traces, draw)
	if err != nil {
		return err
	}
	a.log.Info("writing", "into", flags.out)
	if err := dataset.WriteCellText(ctx, flags.out, defended, flags.write); err != nil {
		return err
	}
	result := defendResult{flags.spec, fitted, len(defended), flags.out, costs, flags.link, defenses.TraitsOf(defense)}
	return a.print(result, result.table())
}

func (r defendResult) table() table {
	rows := table{{"defence", r.Defense}}
	if r.Fitted != "" {
		rows = append(rows, []string{"fitted to", r.Fitted})
	}
	rows = append(rows, []string{"told", r.Traits.Told()})
	if r.Traits.Approximate {
		rows = append(rows, []string{"simulation", "approximate"})
	}
	delays := "not propagated"
	if r.Propagate {
		delays = "propagated"
	}
	return append(rows, table{
		{"link", fmt.Sprintf("latency %v s, delays %s", r.Latency, delays)},
		{"traces", strconv.Itoa(r.Traces)},
		{"bandwidth overhead", percent(r.BandwidthOverhead)},
		{"time overhead", percent(r.TimeOverhead)},
		{"mean delay", fmt.Sprintf("%.3f s", r.MeanDelaySeconds)},
		{"written to", r.Out},
	}...)
}
