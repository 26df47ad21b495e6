package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/attacks"
)

func (a *app) attackCommand() *cobra.Command {
	return commandGroup("attack", "Train and test attacks", a.attackTrainCommand(), a.attackTestCommand(), a.attackImportCommand())
}

type attackTrainFlags struct {
	data, pretraining []string
	out               outputFile
	config            attacks.Config
}

type attackTrainResult struct {
	Attack          string  `json:"attack"`
	Out             string  `json:"out"`
	TracesPerSecond float64 `json:"traces_per_second"`
	attacks.Report
}

func (a *app) attackTrainCommand() *cobra.Command {
	var flags attackTrainFlags
	cmd := &cobra.Command{
		Use:   "train [--attack NAME] --data PATH --out FILE",
		Short: "Train an attack",
		Long: `Train an attack and write it to a file. The attacks are: ` + strings.Join(attacks.Names(), ", ") + `.

With --defense, the attacker is retrained: every epoch sees a fresh defended copy of the traces.
Unmonitored traces in the data make it an open world.`,
		Example: "  frugal attack train --attack df --data traces --defense agent.frugal --out retrained.model",
		Args:    onlyFlags,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.attackTrain(cmd.Context(), flags) },
	}
	a.addDataFlag(cmd, &flags.data)
	flags.out.addFlags(cmd, "write the model to `FILE`")
	cmd.Flags().StringArrayVar(&flags.pretraining, "pretrain", nil, "the data set at `PATH` from which tf or netclr learns its features (default: --data)")
	cmd.Flags().StringVar(&flags.config.DefenseSpec, "defense", "", "retrain against the defence `SPEC`")
	addLinkFlags(cmd, &flags.config.Link)
	addSeedFlag(cmd, &flags.config.Seed)
	addComputeFlags(cmd, &flags.config.Compute)
	addSettingFlags(cmd, &flags.config)
	return cmd
}

func (a *app) attackTrain(ctx context.Context, flags attackTrainFlags) (err error) {
	cfg := flags.config
	if err := flags.out.check(flags.data, flags.pretraining, []string{cfg.DefenseSpec}); err != nil {
		return err
	}
	if cfg.DefenseSpec != "" {
		if cfg.Defense, err = a.catalogue(cfg.Compute).Open(cfg.DefenseSpec); err != nil {
			return err
		}
	}
	if cfg.Data, err = a.loadData(ctx, flags.data); err != nil {
		return err
	}
	if len(flags.pretraining) > 0 {
		if cfg.Pretraining, err = a.loadData(ctx, flags.pretraining); err != nil {
			return err
		}
	}
	cfg.Progress = func(e attacks.Epoch) {
		a.log.Info(describeEpoch(e), "loss", e.Loss, "validation_accuracy", e.ValidationAccuracy)
	}
	model, err := attacks.Train(ctx, cfg)
	if err != nil {
		return err
	}
	if err := model.Save(flags.out.path, flags.out.force); err != nil {
		return err
	}
	report := model.Report()
	a.warnUnlessLearned(report)
	text := table{
		{"attack", model.Name()},
		{"attacker", attacker(model)},
	}
	if report.FittedSpec != "" {
		text = append(text, []string{"fitted to", report.FittedSpec})
	}
	for _, kept := range report.Kept {
		text = append(text, []string{"kept", describeEpoch(kept)})
	}
	if report.ValidationTraces > 0 {
		text = append(text, []string{"validation accuracy", fmt.Sprintf("%s of %d traces", percent(report.ValidationAccuracy), report.ValidationTraces)})
	}
	return a.print(attackTrainResult{model.Name(), flags.out.path, report.TracesPerSecond, report},
		append(text, table{{"traces per second", fmt.Sprintf("%.0f", report.TracesPerSecond)}, {"written to", flags.out.path}}...))
}

func describeEpoch(e attacks.Epoch) string {
	return strings.TrimSpace(fmt.Sprintf("%s epoch %d of %d", e.Part, e.Number, e.Of))
}

func (a *app) warnUnlessLearned(report attacks.Report) {
	if !report.Learned {
		a.log.Warn("the attack did not learn, so its accuracy says nothing about a defence: " + report.Trouble)
	}
}

// attacker says what an accuracy may be taken for.
func attacker(model *attacks.Model) string {
	report := model.Report()
	if report.Imported {
		return "imported: its file does not say whether it was retrained"
	}
	if report.RetrainedAgainst != "" {
		return "retrained against " + cmp.Or(model.Config().DefenseSpec, report.RetrainedAgainst)
	}
	return "not retrained: it learned from its training traces as they were given"
}
