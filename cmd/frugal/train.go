package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/frugal"
	"github.com/frugal-wf/frugal/frugal/duplex"
	"github.com/frugal-wf/frugal/frugal/surakav"
	"github.com/frugal-wf/frugal/internal/atomicfile"
	"github.com/frugal-wf/frugal/internal/settings"
	"github.com/frugal-wf/frugal/online"
)

type trainFlags struct {
	data, holdout  []string
	out            outputFile
	defense, agent string
	// config holds the seed, the compute options and the overhead of every defence, and the rest of the agent's settings.
	config          frugal.Config
	online          online.FrugalConfig
	paletteTraining online.PaletteTraining
	palette         online.PaletteConfig
	surakav         surakav.Config
	duplex          duplex.Config
	// owners names, for each flag that not all defences use, the one that does. The agent's flags are "frugal"'s.
	owners map[string]string
}

func (a *app) trainCommand() *cobra.Command {
	flags := &trainFlags{owners: map[string]string{}}
	cmd := &cobra.Command{
		Use:   "train --data PATH --out FILE",
		Short: "Train a defence",
		Long: `Train a defence on undefended traces, and write it to a file that --defense accepts.

  frugal         FRUGAL's agent, which needs each trace whole
  frugal-online  per-site profiles of where an agent puts its dummies; it trains that agent unless --agent gives one
  palette        Palette's anonymity sets and their patterns
  surakav        Surakav's generator of bursts
  duplex         a policy that paces both directions, within --overhead and --delay

Palette and Surakav keep their published presets, unless --overhead asks for a cost: then --slot-share or --delta is
fitted to it on the same traces.

Duplex's training, and an agent's once its pre-training is done, saves its state to FILE.checkpoint every minute and on
Ctrl-C. The same command resumes it.`,
		Example: `  frugal train --data traces --overhead 0.3 --out agent.frugal
  frugal train --data traces --defense frugal-online --agent agent.frugal --out online.model
  frugal train --data traces --defense palette --overhead 0.8 --out palette.model
  frugal train --data traces --defense duplex --overhead 0.5 --delay 1 --out duplex.model`,
		Args: onlyFlags,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := flags.checkOwners(cmd); err != nil {
				return err
			}
			return a.train(cmd.Context(), flags)
		},
	}
	cmd.Flags().SortFlags = false
	a.addDataFlag(cmd, &flags.data)
	flags.out.addFlags(cmd, "write the defence to `FILE`")
	addChoiceFlag(cmd, &flags.defense, "defense", "the defence to train", frugal.FileKind, online.FrugalKind, online.PaletteKind, online.SurakavKind, online.DuplexKind)
	addSettingFlags(cmd, &flags.config, "overhead")
	overhead := cmd.Flags().Lookup("overhead")
	overhead.Usage, overhead.DefValue = overhead.Usage+" (default 0.3 for an agent, its agent's for frugal-online, 0.8 for duplex, else the preset's)", ""
	addSeedFlag(cmd, &flags.config.Seed)
	addComputeFlags(cmd, &flags.config.Compute)
	cmd.Flags().StringVar(&flags.config.Checkpoint, "checkpoint", "", "frugal, duplex: keep the run's state in `FILE` (default: the output's name, plus .checkpoint)")
	cmd.Flags().DurationVar(&flags.config.CheckpointEvery, "checkpoint-every", 0, "frugal, duplex: time between checkpoints (default 1m)")

	agent := pflag.NewFlagSet("", pflag.ContinueOnError)
	agent.StringArrayVar(&flags.holdout, "holdout", nil, "measure the learning curve on the traces at `PATH`, which never influence training")
	profiles := pflag.NewFlagSet("", pflag.ContinueOnError)
	profiles.StringVar(&flags.agent, "agent", "", "make the profiles from the trained agent in `FILE`")

	flags.addOwned(cmd, online.FrugalKind, profiles, &flags.online)
	flags.addOwned(cmd, online.PaletteKind, &pflag.FlagSet{}, &flags.paletteTraining, &flags.palette)
	flags.addOwned(cmd, online.SurakavKind, &pflag.FlagSet{}, &flags.surakav.Regulator, &flags.surakav)
	flags.addOwned(cmd, online.DuplexKind, &pflag.FlagSet{}, &flags.duplex, &flags.duplex.Rules)
	flags.addOwned(cmd, frugal.FileKind, agent, &flags.config)
	return cmd
}

// addOwned adds the flags in set, and one for each setting of the configs but the overhead, as those of one defence.
func (flags *trainFlags) addOwned(cmd *cobra.Command, owner string, set *pflag.FlagSet, configs ...any) {
	for _, config := range configs {
		for _, setting := range settings.Of(config) {
			if setting.Name() != "overhead" {
				set.Var(setting, setting.Name(), setting.Help())
			}
		}
	}
	set.SortFlags = false
	set.VisitAll(func(flag *pflag.Flag) {
		flag.Usage, flags.owners[flag.Name] = owner+": "+flag.Usage, owner
		cmd.Flags().AddFlag(flag)
	})
}

// trainsAgent reports whether the run trains FRUGAL's agent.
func (flags *trainFlags) trainsAgent() bool {
	return flags.defense == frugal.FileKind || flags.defense == online.FrugalKind && flags.agent == ""
}

func (flags *trainFlags) keepsCheckpoint() bool {
	return flags.trainsAgent() || flags.defense == online.DuplexKind
}

// checkOwners refuses the flags that the run would ignore.
func (flags *trainFlags) checkOwners(cmd *cobra.Command) error {
	var errs []error
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		switch owner := cmp.Or(flags.owners[flag.Name], flags.defense); {
		case slices.Contains([]string{"slot-share", "delta"}, flag.Name) && owner == flags.defense && cmd.Flags().Changed("overhead"):
			errs = append(errs, fmt.Errorf("--overhead sets --%s, so give only one of them", flag.Name))
		case strings.HasPrefix(flag.Name, "checkpoint") && !flags.keepsCheckpoint():
			errs = append(errs, fmt.Errorf("--%s is for training FRUGAL's agent or duplex, which this run does not do", flag.Name))
		case owner == flags.defense, owner == frugal.FileKind && flags.trainsAgent():
		case owner == frugal.FileKind:
			errs = append(errs, fmt.Errorf("--%s is for training FRUGAL's agent, which this run does not do", flag.Name))
		default:
			errs = append(errs, fmt.Errorf("--%s is for --defense %s, not %s", flag.Name, owner, flags.defense))
		}
	})
	return errors.Join(errs...)
}

// trained is a defence that has yet to be saved, and what there is to say about it.
type trained struct {
	defense interface {
		Save(path string, replace bool) error
	}
	result any
	text   table
}

// output is the part of the result that all defences share.
type output struct {
	Defense string `json:"defense"`
	Out     string `json:"out"`
}

func (flags *trainFlags) output() output { return output{flags.defense, flags.out.path} }

func (a *app) train(ctx context.Context, flags *trainFlags) error {
	checkpoint := cmp.Or(flags.config.Checkpoint, flags.out.path+".checkpoint")
	if samePath(checkpoint, flags.out.path) {
		return errors.New("--checkpoint and --out name the same file")
	}
	flags.config.Checkpoint = checkpoint
	inputs := slices.Concat(flags.data, flags.holdout)
	if flags.agent != "" {
		inputs = append(inputs, flags.agent)
	}
	if err := flags.out.check(inputs); err != nil {
		return err
	}
	traces, err := a.loadData(ctx, flags.data)
	if err != nil {
		return err
	}
	t, err := map[string]func(context.Context, *trainFlags, dataset.Set) (trained, error){
		frugal.FileKind:    a.trainFrugal,
		online.FrugalKind:  a.trainFrugalOnline,
		online.PaletteKind: a.trainPalette,
		online.SurakavKind: a.trainSurakav,
		online.DuplexKind:  a.trainDuplex,
	}[flags.defense](ctx, flags, traces)
	if err != nil {
		if _, missing := os.Stat(checkpoint); flags.keepsCheckpoint() && ctx.Err() != nil && missing == nil {
			a.log.Info("run the same command to resume", "checkpoint", checkpoint)
		}
		return err
	}
	if err := t.defense.Save(flags.out.path, flags.out.force); err != nil {
		return err
	}
	if flags.keepsCheckpoint() {
		if err := atomicfile.Remove(checkpoint); err != nil && !errors.Is(err, fs.ErrNotExist) {
			a.log.Warn("the checkpoint is no longer needed, but could not be removed", "cause", err)
		}
	}
	return a.print(t.result, t.text)
}
