package main

import (
	"cmp"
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
	link        defenses.Link
	linkGiven   bool
	ratio       float64
	seed        uint64
	compute     attacks.Compute
}

type attackTestResult struct {
	Attack           string  `json:"attack"`
	RetrainedAgainst string  `json:"retrained_against"`
	Learned          bool    `json:"learned"`
	Defense          string  `json:"defense"`
	TracesPerSecond  float64 `json:"traces_per_second"`
	// Fitted is the spec that repeats a defence whose knob was fitted.
	Fitted string `json:"fitted,omitempty"`
	attacks.Result
	// OpenWorld takes the place of Result's.
	OpenWorld []operatingPoint `json:"open_world,omitempty"`
}

type operatingPoint struct {
	attacks.OperatingPoint
	RPrecision float64 `json:"r_precision"`
}

func (a *app) attackTestCommand() *cobra.Command {
	var flags attackTestFlags
	cmd := &cobra.Command{
		Use:   "test --model FILE --data PATH",
		Short: "Measure an attack's accuracy",
		Long: `Measure a trained attack's accuracy on other traces of its sites. With unmonitored traces, also give its
true and false positive rates.

With --defense, the traces are defended first. The accuracy says how well that defence protects only if the attack was
retrained against it, and the result says whether it was.`,
		Example: "  frugal attack test --model retrained.model --data unseen --defense agent.frugal",
		Args:    onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			flags.linkGiven = cmd.Flags().Changed("propagate") || cmd.Flags().Changed("latency")
			return a.attackTest(cmd.Context(), flags)
		},
	}
	addRequiredFlag(cmd, &flags.model, "model", "the `FILE` from frugal attack train")
	a.addDataFlag(cmd, &flags.data)
	cmd.Flags().StringVar(&flags.spec, "defense", "none", "first defend the traces with `SPEC`")
	cmd.Flags().StringVar(&flags.logits.path, "logits", "", "write the logits to `FILE.npy`, as float32 [traces, classes]")
	cmd.Flags().Float64Var(&flags.ratio, "base-ratio", 20, "for r-precision, the unmonitored visits per monitored one")
	addLinkFlags(cmd, &flags.link)
	addForceFlag(cmd, &flags.logits.force)
	addSeedFlag(cmd, &flags.seed)
	addComputeFlags(cmd, &flags.compute)
	return cmd
}

func (a *app) attackTest(ctx context.Context, flags attackTestFlags) error {
	if !(flags.ratio > 0 && flags.ratio <= 1e9) {
		return fmt.Errorf("base-ratio is %v; it must be above 0 and at most 1e9", flags.ratio)
	}
	if flags.logits.path != "" {
		if err := flags.logits.check(flags.data, []string{flags.model, flags.spec}); err != nil {
			return err
		}
	}
	model, err := attacks.Load(flags.model, flags.compute)
	if err != nil {
		return err
	}
	report, trained, fitted := model.Report(), model.Config(), ""
	sameSpec := flags.spec == trained.DefenseSpec || flags.spec == report.FittedSpec
	if sameSpec { // the knob and the link stay as they were in training
		if fitted = report.FittedSpec; !flags.linkGiven {
			flags.link = trained.Link
		}
	}
	if report.RetrainedAgainst != "" && flags.spec != "none" && (!sameSpec || flags.link != trained.Link) {
		a.log.Warn("the attacker was retrained against another spec or link, so this accuracy may flatter the defence",
			"trained_against", cmp.Or(trained.DefenseSpec, report.RetrainedAgainst), "propagate", trained.Link.Propagate, "latency", trained.Link.Latency)
	}
	defense, err := a.catalogue(flags.compute).Open(cmp.Or(fitted, flags.spec))
	if err != nil {
		return err
	}
	traces, err := a.loadData(ctx, flags.data)
	if err != nil {
		return err
	}
	draw := a.draw(flags.seed, flags.compute, flags.link)
	if fitted == "" {
		if defense, fitted, err = defenses.Fit(ctx, defense, traces, draw); err != nil {
			return err
		}
		if fitted != "" {
			a.log.Warn("the defence was fitted on these test traces; give the spec that frugal defend reports for the training traces", "spec", fitted)
		}
	}
	if traces, _, err = defenses.Apply(ctx, defense, traces, draw); err != nil {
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

	a.warnUnlessLearned(report)
	if result.OtherSites > 0 {
		a.log.Warn("traces of sites that the model was not trained on are left out of the accuracy", "traces", result.OtherSites)
	}
	out := attackTestResult{model.Name(), report.RetrainedAgainst, report.Learned, flags.spec, rate, fitted, result, nil}
	for _, point := range result.OpenWorld {
		out.OpenWorld = append(out.OpenWorld, operatingPoint{point, point.RPrecision(flags.ratio)})
	}
	return a.print(out, out.table(model, flags.ratio))
}

func (r attackTestResult) table(model *attacks.Model, ratio float64) table {
	rows := table{
		{"attack", r.Attack},
		{"attacker", attacker(model)},
		{"defence applied", cmp.Or(r.Fitted, r.Defense)},
		{"accuracy", fmt.Sprintf("%s (%d of %d)", percent(r.Accuracy), r.Correct, r.Traces)},
	}
	if r.FailedLoads > 0 {
		rows = append(rows, []string{fmt.Sprintf("without %d failed loads", r.FailedLoads), percent(r.AccuracyWithoutFailed)})
	}
	if k := 5; len(r.TopK) > k {
		rows = append(rows, []string{fmt.Sprintf("among the first %d guesses", k), percent(r.TopK[k-1])})
	}
	rows = append(rows, []string{"traces per second", fmt.Sprintf("%.0f", r.TracesPerSecond)})
	if r.OpenWorld != nil {
		rows = append(rows, nil, []string{"threshold", "TPR", "wrong site", "FPR", "precision", fmt.Sprintf("r-precision, r = %v", ratio)})
	}
	for i := 0; i < len(r.OpenWorld); i += 5 {
		p := r.OpenWorld[i]
		rows = append(rows, []string{fmt.Sprintf("%.4f", p.Threshold), percent(p.TPR), percent(p.WPR), percent(p.FPR), percent(p.Precision), percent(p.RPrecision)})
	}
	return rows
}
