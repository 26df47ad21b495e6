package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/evaluate"
	"github.com/frugal-wf/frugal/evaluate/report"
)

type evaluateFlags struct {
	data, test, sweeps []string
	out                string
	force, dryRun      bool
	config             evaluate.Config
}

func (a *app) evaluateCommand() *cobra.Command {
	var flags evaluateFlags
	cfg := &flags.config
	cmd := &cobra.Command{
		Use:   "evaluate --data PATH --defense SPEC [--defense SPEC ...] --out DIR",
		Short: "Compare defences against retrained attackers, and write a report",
		Long: `Split the traces, fit each defence to the training part, retrain attackers against it, and write DIR/report.html
with its tables and plots. An undefended control always runs.

Without model=, frugal, frugal-online, palette and surakav are trained here, and take frugal train's flags as keys.
The spec traces:DIR stands for what another tool has defended, under the names of the original traces.

The attacks are: ` + strings.Join(attacks.Names(), ", ") + `.

Finished jobs stay in DIR/jobs: the same command resumes, and one more defence runs only its own jobs.`,
		Example: `  frugal evaluate --data traces --defense front --defense regulator --out comparison
  frugal evaluate --data traces --defense frugal --defense random --sweep overhead=0.2,0.6 --out sweep
  frugal evaluate --data traces --defense traces:defended --full --dry-run --out thorough`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.evaluate(cmd.Context(), flags, repeating(cmd)) },
	}
	set := cmd.Flags()
	set.SortFlags = false
	a.addDataFlag(cmd, &flags.data)
	set.StringArrayVar(&flags.test, "test", nil, "test on the data set at `PATH` (default: a fifth of --data)")
	set.StringArrayVar(&cfg.Defenses, "defense", nil, "a defence's `SPEC`; repeat for more (required)")
	_ = cmd.MarkFlagRequired("defense") // fails only for a flag that does not exist
	addRequiredFlag(cmd, &flags.out, "out", "write the report, and keep the jobs, in `DIR`")
	set.StringArrayVar(&cfg.Attacks, "attack", nil, "an attack, as `NAME[:key=value,...]`; repeat for more (default aligned)")
	set.BoolVar(&cfg.Full, "full", false, "run every attack, unless --attack names some, and the whole of DeepSE-WF")
	set.StringArrayVar(&flags.sweeps, "sweep", nil,
		"also run each defence at other values, as `KEY[=A,B,...]`; the FRUGAL paper's are the default for "+strings.Join(evaluate.Studies(), ", "))
	addSettingFlags(cmd, cfg)
	addLinkFlags(cmd, &cfg.Link)
	set.BoolVar(&flags.dryRun, "dry-run", false, "print the plan and an estimate of its time, and stop")
	set.Func("shard", "do only part `I/N` of the jobs; the machine that finishes last writes the report", func(text string) error {
		_, err := fmt.Sscanf(text, "%d/%d", &cfg.Shard.Index, &cfg.Shard.Count)
		if err != nil || cfg.Shard.Count < 1 || text != fmt.Sprintf("%d/%d", cfg.Shard.Index, cfg.Shard.Count) {
			return errors.New("give two numbers, such as 1/4")
		}
		return nil
	})
	set.IntVar(&cfg.Jobs, "jobs", 0, "run `N` jobs side by side (default: one for each core, up to 8)")
	addForceFlag(cmd, &flags.force)
	addSeedFlag(cmd, &cfg.Seed)
	addComputeFlags(cmd, &cfg.Compute)
	return cmd
}

// repeating returns the command line without the flags that have no bearing on the results.
func repeating(cmd *cobra.Command) []string {
	words := strings.Fields(cmd.CommandPath())
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if slices.Contains([]string{"shard", "dry-run", "json", "verbose", forceFlag}, flag.Name) {
			return
		}
		for _, value := range valuesOf(flag) {
			if flag.NoOptDefVal == "" {
				words = append(words, "--"+flag.Name, value)
			} else if value == flag.NoOptDefVal {
				words = append(words, "--"+flag.Name)
			}
		}
	})
	return words
}

// checkOut refuses a folder that holds other work, and one that a later run would read as traces.
func (flags evaluateFlags) checkOut() error {
	inputs := slices.Concat(flags.data, flags.test)
	for _, spec := range flags.config.Defenses {
		if path, isTraces := strings.CutPrefix(spec, "traces:"); isTraces {
			inputs = append(inputs, path)
		}
	}
	for _, input := range inputs {
		if inside, err := filepath.Rel(resolved(input), resolved(flags.out)); err == nil && filepath.IsLocal(inside) {
			return fmt.Errorf("the output %s is or lies in the input %s; choose another place", flags.out, input)
		}
	}
	// A run that resumes has its jobs there. report.Check still guards each file.
	entries, _ := os.ReadDir(flags.out)
	// Hidden files may be those with which another shard is trying the folder.
	visible := slices.ContainsFunc(entries, func(e os.DirEntry) bool { return !strings.HasPrefix(e.Name(), ".") })
	if _, noJobs := os.Stat(flags.config.Dir); visible && noJobs != nil && !flags.force {
		return fmt.Errorf("%s holds other files; give a new folder, or --force to write among them", flags.out)
	}
	return report.Check(flags.out, flags.force)
}

func (a *app) evaluate(ctx context.Context, flags evaluateFlags, command []string) (err error) {
	cfg := &flags.config
	cfg.Dir, cfg.Catalogue, cfg.Logger = filepath.Join(flags.out, "jobs"), new(a.catalogue(cfg.Compute)), a.log
	if err := flags.checkOut(); err != nil {
		return err
	}
	for _, text := range flags.sweeps {
		key, values, _ := strings.Cut(text, "=")
		cfg.Sweeps = append(cfg.Sweeps, evaluate.Sweep{Key: key, Values: strings.FieldsFunc(values, func(r rune) bool { return r == ',' })})
	}
	if cfg.Data, err = a.loadData(ctx, flags.data); err != nil {
		return err
	}
	if len(flags.test) > 0 {
		if cfg.Test, err = a.loadData(ctx, flags.test); err != nil {
			return err
		}
	}
	cfg.Progress = a.console.progress("training").share
	plan, err := evaluate.NewPlan(ctx, *cfg)
	if err != nil {
		return err
	}
	if err := a.showPlan(ctx, plan, flags); err != nil || flags.dryRun {
		return err
	}
	results, err := plan.Run(ctx)
	switch {
	case errors.Is(err, evaluate.ErrIncomplete):
		return a.print(map[string]bool{"complete": false}, table{{"This shard is done, and " + err.Error() + "."}})
	case err != nil:
		if ctx.Err() != nil {
			a.log.Info("run the same command to resume")
		}
		return err
	}
	results.Command = command
	if err := report.Write(flags.out, results, flags.force); err != nil {
		return err
	}
	for _, notice := range results.Notices {
		a.log.Warn(strings.TrimPrefix(notice.Defense+": "+notice.Text, ": "))
	}
	return a.print(results, evaluationTable(results, filepath.Join(flags.out, report.Page)))
}
