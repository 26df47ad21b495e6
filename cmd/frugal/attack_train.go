package main

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/attacks"
)

func (a *app) attackCommand() *cobra.Command {
	return commandGroup("attack", "Train and test attacks", a.attackTrainCommand(), a.attackTestCommand())
}

type attackTrainFlags struct {
	data   []string
	spec   string
	out    outputFile
	config attacks.Config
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
		Use:   "train --attack NAME --data PATH --out FILE",
		Short: "Train an attack",
		Long: `Train an attack and write it to a file. The attacks are: ` + strings.Join(attacks.Names(), ", ") + `.

With --defense, the attacker is retrained: every epoch sees a fresh defended copy of the traces.`,
		Example: "  frugal attack train --attack df --data traces --defense agent.frugal --out retrained.model",
		Args:    onlyFlags,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.attackTrain(cmd.Context(), flags) },
	}
	addDataFlag(cmd, &flags.data)
	flags.out.addFlags(cmd, "write the model to `FILE`")
	cmd.Flags().StringVar(&flags.spec, "defense", "", "retrain against the defence `SPEC`")
	addSeedFlag(cmd, &flags.config.Seed)
	addComputeFlags(cmd, &flags.config.Compute)
	addSettingFlags(cmd, &flags.config)
	return cmd
}

func (a *app) attackTrain(ctx context.Context, flags attackTrainFlags) (err error) {
	cfg := flags.config
	if err := flags.out.check(flags.data, []string{flags.spec}); err != nil {
		return err
	}
	if flags.spec != "" {
		if cfg.Defense, err = a.catalogue(cfg.Compute).Open(flags.spec); err != nil {
			return err
		}
	}
	if cfg.Data, err = a.loadData(ctx, flags.data); err != nil {
		return err
	}
	cfg.Progress = func(e attacks.Epoch) {
		a.log.Info(fmt.Sprintf("epoch %d of %d", e.Number, e.Of), "loss", e.Loss, "validation_accuracy", e.ValidationAccuracy)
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
		{"attacker", attacker(report)},
		{"epoch kept", fmt.Sprintf("%d of %d", report.Best.Number, report.Best.Of)},
	}
	if report.ValidationTraces > 0 {
		text = append(text, []string{"validation accuracy", fmt.Sprintf("%s of %d traces", percent(report.Best.ValidationAccuracy), report.ValidationTraces)})
	}
	return a.print(attackTrainResult{model.Name(), flags.out.path, report.TracesPerSecond, report},
		append(text, table{{"traces per second", fmt.Sprintf("%.0f", report.TracesPerSecond)}, {"written to", flags.out.path}}...))
}

func (a *app) warnUnlessLearned(report attacks.Report) {
	if !report.Learned {
		a.log.Warn("the attack did not learn: it does no better than guessing, so its accuracy says nothing about a defence")
	}
}

// attacker says what an accuracy may be taken for.
func attacker(report attacks.Report) string {
	if report.RetrainedAgainst != "" {
		return "retrained against " + report.RetrainedAgainst
	}
	return "not retrained: it learned from its training traces as they were given"
}
