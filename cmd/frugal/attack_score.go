package main

import (
	"context"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/atomicfile"
	"github.com/frugal-wf/frugal/internal/npy"
)

type attackTestFlags struct {
	data        []string
	model, spec string
	logits      outputFile
	seed        uint64
	compute     attacks.Compute
}

type attackTestResult struct {
	Attack           string  `json:"attack"`
	RetrainedAgainst string  `json:"retrained_against"`
	Learned          bool    `json:"learned"`
	Defense          string  `json:"defense"`
	TracesPerSecond  float64 `json:"traces_per_second"`
	attacks.Result
}

func (a *app) attackTestCommand() *cobra.Command {
	var flags attackTestFlags
	cmd := &cobra.Command{
		Use:     "test --model FILE --data PATH",
		Short:   "Measure an attack's accuracy",
		Example: "  frugal attack test --model retrained.model --data unseen --defense agent.frugal",
		Args:    onlyFlags,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.attackTest(cmd.Context(), flags) },
	}
	addRequiredFlag(cmd, &flags.model, "model", "the `FILE` from frugal attack train")
	addDataFlag(cmd, &flags.data)
	cmd.Flags().StringVar(&flags.spec, "defense", "none", "first defend the traces with `SPEC`")
	cmd.Flags().StringVar(&flags.logits.path, "logits", "", "write the logits to `FILE.npy`, as float32 [traces, classes]")
	addForceFlag(cmd, &flags.logits.force)
	addSeedFlag(cmd, &flags.seed)
	addComputeFlags(cmd, &flags.compute)
	return cmd
}

func (a *app) attackTest(ctx context.Context, flags attackTestFlags) error {
	if flags.logits.path != "" {
		if err := flags.logits.check(flags.data, []string{flags.model, flags.spec}); err != nil {
			return err
		}
	}
	model, err := attacks.Load(flags.model, flags.compute)
	if err != nil {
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
	if traces, _, err = defenses.Apply(ctx, defense, traces, a.draw(flags.seed, flags.compute)); err != nil {
		return err
	}
	start := time.Now()
	result, err := model.Test(ctx, traces)
	if err != nil {
		return err
	}
	rate := float64(len(traces)) / time.Since(start).Seconds()
	if flags.logits.path != "" {
		if err := atomicfile.Write(flags.logits.path, flags.logits.force, func(w io.Writer) error {
			return npy.WriteFloat32(w, len(traces), len(model.Sites()), slices.Concat(result.Logits...))
		}); err != nil {
			return err
		}
	}

	report := model.Report()
	a.warnUnlessLearned(report)
	if result.OtherSites > 0 {
		a.log.Warn("traces of sites that the model was not trained on are left out of the accuracy", "traces", result.OtherSites)
	}
	text := table{
		{"attack", model.Name()},
		{"attacker", attacker(report)},
		{"defence applied", flags.spec},
		{"accuracy", fmt.Sprintf("%s (%d of %d)", percent(result.Accuracy), result.Correct, result.Traces)},
	}
	if result.FailedLoads > 0 {
		text = append(text, []string{fmt.Sprintf("without %d failed loads", result.FailedLoads), percent(result.AccuracyWithoutFailed)})
	}
	return a.print(attackTestResult{model.Name(), report.RetrainedAgainst, report.Learned, flags.spec, rate, result},
		append(text, []string{"traces per second", fmt.Sprintf("%.0f", rate)}))
}
