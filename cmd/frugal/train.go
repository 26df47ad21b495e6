package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/frugal"
)

type trainFlags struct {
	data, holdout []string
	out           outputFile
	defense       string
	config        frugal.Config
}

type trainResult struct {
	Out string `json:"out"`
	frugal.Report
}

func (a *app) trainCommand() *cobra.Command {
	var flags trainFlags
	cmd := &cobra.Command{
		Use:   "train --data PATH --out FILE",
		Short: "Train a defence",
		Long: `Train FRUGAL's agent on undefended traces, and write it to a file that --defense accepts.

Once pre-training is done, the run saves its state to FILE.checkpoint every minute and on Ctrl-C.
The same command resumes it.`,
		Example: "  frugal train --data traces --overhead 0.3 --out agent.frugal",
		Args:    onlyFlags,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.train(cmd.Context(), flags) },
	}
	cmd.Flags().SortFlags = false
	addDataFlag(cmd, &flags.data)
	flags.out.addFlags(cmd, "write the agent to `FILE`")
	addChoiceFlag(cmd, &flags.defense, "defense", "the defence to train", "frugal")
	cmd.Flags().StringArrayVar(&flags.holdout, "holdout", nil, "measure the learning curve on the traces at `PATH`, which never influence training")
	cmd.Flags().StringVar(&flags.config.Checkpoint, "checkpoint", "", "keep the run's state in `FILE` (default: the output's name, plus .checkpoint)")
	cmd.Flags().DurationVar(&flags.config.CheckpointEvery, "checkpoint-every", 0, "time between checkpoints (default 1m)")
	addSeedFlag(cmd, &flags.config.Seed)
	addComputeFlags(cmd, &flags.config.Compute)
	addSettingFlags(cmd, &flags.config)
	return cmd
}

func (a *app) train(ctx context.Context, flags trainFlags) (err error) {
	cfg := flags.config
	if cfg.Checkpoint == "" {
		cfg.Checkpoint = flags.out.path + ".checkpoint"
	}
	if samePath(cfg.Checkpoint, flags.out.path) {
		return errors.New("--checkpoint and --out name the same file")
	}
	if err := flags.out.check(flags.data, flags.holdout); err != nil {
		return err
	}
	if cfg.Data, err = a.loadData(ctx, flags.data); err != nil {
		return err
	}
	if flags.holdout != nil {
		if cfg.Holdout, err = a.loadData(ctx, flags.holdout); err != nil {
			return err
		}
	}
	result, err := frugal.Train(ctx, a.watched(cfg))
	if err != nil {
		if _, missing := os.Stat(cfg.Checkpoint); ctx.Err() != nil && missing == nil {
			a.log.Info("run the same command to resume", "checkpoint", cfg.Checkpoint)
		}
		return err
	}
	if err := result.Agent.Save(flags.out.path, flags.out.force); err != nil {
		return err
	}
	if err := os.Remove(cfg.Checkpoint); err != nil {
		a.log.Warn("the checkpoint is no longer needed, but could not be removed", "cause", err)
	}
	report := result.Report
	switch {
	case !report.ClassifierLearned:
		a.log.Warn("the classifier did not learn the sites, so its rewards taught the policy nothing")
	case !report.Learned:
		a.log.Warn("the policy did not learn: it does not do clearly better than an untrained one and than random places")
	}
	return a.print(trainResult{flags.out.path, report}, trainTable(flags.out.path, report))
}

// watched returns cfg with its progress and its log on standard error.
func (a *app) watched(cfg frugal.Config) frugal.Config {
	phases := map[string]*progress{
		"classifier": a.console.progress("classifier, epochs"),
		"encoder":    a.console.progress("encoder, epochs"),
		"policy":     a.console.progress("policy, dummy cells"),
	}
	cfg.Progress = func(p frugal.Progress) { phases[p.Phase].update(int64(p.Done), int64(p.Total), "") }
	cfg.Logger = a.log
	return cfg
}

func trainTable(out string, report frugal.Report) table {
	holdout := "unseen by the policy"
	if !report.HoldoutUnseen {
		holdout = "that include the policy's own training traces"
	}
	rewards := func(name string, r frugal.MeanReward) []string {
		both := func(e frugal.EpisodeReward) string { return fmt.Sprintf("%.2f, %.2f", e.Step, e.Final) }
		return []string{name, both(r.Fixed), both(r.Adapted)}
	}
	return table{
		{"Goodsample", fmt.Sprintf("%d traces", report.GoodsampleTraces)},
		{"steps", fmt.Sprintf("%d, at %.0f a second", report.Steps, float64(report.Steps)/report.PolicySeconds)},
		{"updates", strconv.Itoa(report.Updates)},
		{"written to", out},
		{},
		{fmt.Sprintf("Mean reward per step, and at the end, on %d traces %s (higher fools the classifier more):", report.HoldoutTraces, holdout)},
		{"defence", "fixed classifier", "fine-tuned on frugal"},
		rewards("frugal", report.Policy),
		rewards("untrained", report.Untrained),
		rewards("random", report.Random),
		rewards("dump", report.Dump),
		{},
		{"This is no measure of protection. For that, retrain an attacker: frugal attack train --defense " + out},
	}
}
