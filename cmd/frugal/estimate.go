package main

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/estimator"
	"github.com/frugal-wf/frugal/estimator/deep"
	"github.com/frugal-wf/frugal/internal/libtorch"
)

// The methods of --method.
const (
	methodDeepSE = "deepse"
	methodWFES   = "wfes"
	methodWeFDE  = "wefde"
)

type estimateFlags struct {
	features, against string
	distance          string
	baseRate          float64
	seed              uint64
	compute           attacks.Compute

	data         []string
	spec, method string
	link         defenses.Link

	embeddings          []string
	epochs, folds, jobs int
	work                string
	noCurve             bool
}

func (a *app) estimateCommand() *cobra.Command {
	var flags estimateFlags
	cmd := &cobra.Command{
		Use:   "estimate (--data PATH [--defense SPEC] | --features A.npz --against B.npz)",
		Short: "Estimate the Bayes error and the information leak",
		Long: `Estimate the least error that any attacker can reach, and how many bits a trace gives away about its site.

With --data, it learns embeddings of the traces in five folds, as DeepSE-WF does, and keeps the lowest error and the
highest leak. With --features, it measures your own features. Too few traces overstate security, and it says when.`,
		Example: `  frugal estimate --data traces --defense front --work front.work
  frugal estimate --features a.npz --against b.npz`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := flags.check(cmd); err != nil {
				return usageError(cmd, err)
			}
			if len(flags.data) == 0 {
				return a.estimateFeatures(cmd.Context(), flags)
			}
			return a.estimateTraces(cmd.Context(), flags)
		},
	}
	set := cmd.Flags()
	set.StringVar(&flags.features, "features", "", "a `FILE.npz` with features X and labels y")
	set.StringVar(&flags.against, "against", "", "a second such `FILE.npz`, with other traces of the same sites")
	set.StringArrayVar(&flags.data, "data", nil, "the data set at `PATH`; repeat to join sets")
	set.StringVar(&flags.spec, "defense", "none", "first defend the traces with `SPEC`")
	a.addReadFlags(cmd)
	addLinkFlags(cmd, &flags.link)
	addChoiceFlag(cmd, &flags.method, "method", "the estimator; wefde also ranks the features that leak", methodDeepSE, methodWFES, methodWeFDE)
	set.StringSliceVar(&flags.embeddings, "embedding", nil, "the attacks whose embeddings are learned, as `NAME,...`, such as df or df:times (default aligned,kfp)")
	set.IntVar(&flags.epochs, "epochs", 0, "train each network for `N` passes (default: the attack's own)")
	set.IntVar(&flags.folds, "folds", 5, "run the first `N` of the five folds")
	set.IntVar(&flags.jobs, "jobs", 0, "run `N` trainings side by side (default: one for each core, up to 8)")
	set.StringVar(&flags.work, "work", "", "keep each finished training's result in `DIR`, and resume from there")
	set.BoolVar(&flags.noCurve, "no-curve", false, "do not retrain on fewer traces to see whether the estimate has settled")
	addChoiceFlag(cmd, &flags.distance, "distance", "how features are compared", string(estimator.SquaredL2), string(estimator.Cosine))
	set.Float64Var(&flags.baseRate, "base-rate", estimator.DefaultBaseRate, "with unmonitored traces, the `SHARE` of visits that go to monitored sites")
	addSeedFlag(cmd, &flags.seed)
	addComputeFlags(cmd, &flags.compute)
	return cmd
}

// check refuses flags that would have no effect, since a figure could then be taken for what it is not.
func (f estimateFlags) check(cmd *cobra.Command) error {
	learning := []string{"embedding", "epochs", "folds", "jobs", "work", "no-curve"}
	mode, unused := "--data", []string{"features", "against"}
	switch {
	case len(f.data) == 0 && (f.features == "" || f.against == ""):
		return errors.New("give --data, or both --features and --against")
	case len(f.data) == 0:
		mode, unused = "--features", append(learning, "defense", "propagate", "latency", "method")
	case f.method == methodWFES:
		mode, unused = "--data and --method wfes", slices.Concat(unused, learning, []string{"base-rate"})
	case f.method == methodWeFDE:
		mode, unused = "--data and --method wefde", slices.Concat(unused, learning, []string{"base-rate", "distance"})
	}
	if i := slices.IndexFunc(unused, cmd.Flags().Changed); i >= 0 {
		return fmt.Errorf("--%s does not go with %s", unused[i], mode)
	}
	if !(f.baseRate > 0 && f.baseRate < 1) {
		return fmt.Errorf("--base-rate is %v; give a fraction between 0 and 1", f.baseRate)
	}
	return nil
}

// estimatorOptions uses the fastest product that is set up. The estimate is the same with any.
func (a *app) estimatorOptions(flags estimateFlags) (estimator.Options, error) {
	product, err := deep.NewProduct(flags.compute)
	if errors.Is(err, libtorch.ErrNotSetUp) && flags.compute.Device != "cuda" {
		a.log.Info("libtorch is not set up; after frugal setup, large estimates are much faster")
	} else if err != nil {
		return estimator.Options{}, err
	}
	return estimator.Options{
		Distance: estimator.Distance(flags.distance), BaseRate: flags.baseRate, Seed: flags.seed, Threads: flags.compute.Threads,
		Product: product, Progress: a.console.progress("estimating").count,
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
	}, a.explainEstimate(result, "traces")...))
}
