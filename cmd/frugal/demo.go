package main

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/internal/demo"
	"github.com/frugal-wf/frugal/internal/libtorch/setup"
)

func (a *app) demoCommand() *cobra.Command {
	var options demo.Options
	cmd := &cobra.Command{
		Use:   "demo",
		Short: "Train FRUGAL on synthetic sites, and attack it",
		Long: `Train FRUGAL on synthetic sites, defend unseen loads, and attack them with a fixed and a retrained attacker.
It needs no data, writes no files, and sets libtorch up first if need be.`,
		Example: "  frugal demo",
		Args:    onlyFlags,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.demo(cmd.Context(), options) },
	}
	addSeedFlag(cmd, &options.Seed)
	addComputeFlags(cmd, &options.Compute)
	return cmd
}

func (a *app) demo(ctx context.Context, options demo.Options) error {
	if _, err := a.setUp(ctx, setup.Options{}); err != nil {
		return err
	}
	options.Logger = a.log
	result, err := demo.Run(ctx, options)
	if err != nil {
		return err
	}
	text := table{
		{fmt.Sprintf("Accuracy on %d unseen loads of %d synthetic sites (guessing gets %s):", result.TestTraces, result.Sites, percent(1/float64(result.Sites)))},
		{},
		{"defence", "bandwidth", "fixed attacker", "retrained attacker"},
	}
	for _, row := range result.Defenses {
		text = append(text, []string{row.Name, percent(row.BandwidthOverhead), percent(row.FixedAccuracy), percent(row.RetrainedAccuracy)})
	}
	return a.print(result, append(text, table{
		{},
		{"The fixed attacker has never seen a defended trace. A real one would retrain: judge a defence by the last column."},
	}...))
}
