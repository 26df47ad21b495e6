package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/estimator"
	"github.com/frugal-wf/frugal/estimator/deep"
	"github.com/frugal-wf/frugal/internal/libtorch"
)

type estimateFlags struct {
	features, against string
	distance          string
	baseRate          float64
	seed              uint64
	compute           attacks.Compute
}

func (a *app) estimateCommand() *cobra.Command {
	var flags estimateFlags
	cmd := &cobra.Command{
		Use:     "estimate --features A.npz --against B.npz",
		Short:   "Estimate the Bayes error and the information leak",
		Example: "  frugal estimate --features a.npz --against b.npz",
		Args:    onlyFlags,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.estimateFeatures(cmd.Context(), flags) },
	}
	addRequiredFlag(cmd, &flags.features, "features", "a `FILE.npz` with features X and labels y")
	addRequiredFlag(cmd, &flags.against, "against", "a second such `FILE.npz`, with other traces of the same sites")
	addChoiceFlag(cmd, &flags.distance, "distance", "how features are compared", string(estimator.SquaredL2), string(estimator.Cosine))
	cmd.Flags().Float64Var(&flags.baseRate, "base-rate", estimator.DefaultBaseRate, "with unmonitored traces, the `SHARE` of visits that go to monitored sites")
	addSeedFlag(cmd, &flags.seed)
	addComputeFlags(cmd, &flags.compute)
	return cmd
}

// estimatorOptions uses libtorch's product if libtorch is set up. The estimate is the same without it.
func (a *app) estimatorOptions(flags estimateFlags) (estimator.Options, error) {
	if !(flags.baseRate > 0 && flags.baseRate < 1) {
		return estimator.Options{}, fmt.Errorf("--base-rate is %v; give a fraction between 0 and 1", flags.baseRate)
	}
	product, err := deep.NewProduct(flags.compute)
	if errors.Is(err, libtorch.ErrNotSetUp) && flags.compute.Device != "cuda" {
		a.log.Info("libtorch is not set up; after frugal setup, large estimates are much faster")
	} else if err != nil {
		return estimator.Options{}, err
	}
	progress := a.console.progress("estimating")
	return estimator.Options{
		Distance: estimator.Distance(flags.distance), BaseRate: flags.baseRate, Seed: flags.seed, Threads: flags.compute.Threads,
		Product: product, Progress: func(done, total int) { progress.update(int64(done), int64(total), "") },
	}, nil
}

func (a *app) estimateFeatures(ctx context.Context, flags estimateFlags) error {
	var first, second estimator.Features
	var options estimator.Options
	group, loading := errgroup.WithContext(ctx)
	group.Go(func() (err error) { options, err = a.estimatorOptions(flags); return err })
	group.Go(func() (err error) { first, err = estimator.LoadFeatures(loading, flags.features); return err })
	group.Go(func() (err error) { second, err = estimator.LoadFeatures(loading, flags.against); return err })
	if err := group.Wait(); err != nil {
		return err
	}
	result, err := estimator.Estimate(ctx, first, second, options)
	if err != nil {
		return err
	}
	return a.print(result, append(table{
		{"Bayes error", percent(result.BER)},
		{"leak", leakOf(result.MIBits, result.Bounds.EntropyBits)},
		{"nearest neighbour's error", percent(result.NNError)},
	}, a.explainEstimate(result)...))
}
