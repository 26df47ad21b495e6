package main

import (
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/frugal-wf/frugal/frugal"
	"github.com/frugal-wf/frugal/internal/settings"
)

const (
	forceFlag   = "force"
	threadsFlag = "threads"
)

func addRequiredFlag(cmd *cobra.Command, value *string, name, usage string) {
	cmd.Flags().StringVar(value, name, "", usage+" (required)")
	_ = cmd.MarkFlagRequired(name)
}

func addSeedFlag(cmd *cobra.Command, seed *uint64) {
	cmd.Flags().Uint64Var(seed, "seed", 0, "the `NUMBER` that fixes every random draw (default 0)")
}

func addForceFlag(cmd *cobra.Command, force *bool) {
	cmd.Flags().BoolVar(force, forceFlag, false, "replace existing output")
}

func addThreadsFlag(cmd *cobra.Command, threads *int) {
	cmd.Flags().Var((*threadCount)(threads), threadsFlag, "use at most `N` cores (default all)")
}

// refuseEmptyFlags catches a script's unset variable. Taken for no flag, it could leave an attacker without retraining.
func refuseEmptyFlags(cmd *cobra.Command) (err error) {
	cmd.Flags().Visit(func(flag *pflag.Flag) {
		if strings.HasPrefix(flag.Value.Type(), "string") && slices.Contains(valuesOf(flag), "") {
			err = fmt.Errorf("--%s is empty", flag.Name)
		}
	})
	return err
}

// valuesOf returns a flag's value, or those of one that is repeated.
func valuesOf(flag *pflag.Flag) []string {
	if list, isList := flag.Value.(pflag.SliceValue); isList {
		return list.GetSlice()
	}
	return []string{flag.Value.String()}
}

// limitCores makes --threads bind Go's own work too, such as reading data.
func limitCores(cmd *cobra.Command) {
	if threads, err := cmd.Flags().GetInt(threadsFlag); err == nil && threads > 0 {
		runtime.GOMAXPROCS(min(threads, runtime.GOMAXPROCS(0)))
	}
}

// addSettingFlags adds a flag for each setting of the config that config points to, or only for the named ones.
func addSettingFlags(cmd *cobra.Command, config any, only ...string) {
	for _, setting := range settings.Of(config) {
		if only == nil || slices.Contains(only, setting.Name()) {
			cmd.Flags().Var(setting, setting.Name(), setting.Help())
		}
	}
}

// addComputeFlags adds --device, --precision and --threads.
func addComputeFlags(cmd *cobra.Command, c *frugal.Compute) {
	addChoiceFlag(cmd, &c.Device, "device", "where networks run", "auto", "cpu", "cuda")
	addChoiceFlag(cmd, &c.Precision, "precision", "the arithmetic of networks", "auto", "float32")
	addThreadsFlag(cmd, &c.Threads)
}

// addChoiceFlag adds a flag that takes one of the choices, the first by default.
func addChoiceFlag(cmd *cobra.Command, value *string, name, usage string, choices ...string) {
	*value = choices[0]
	cmd.Flags().Var(choice{value, choices}, name, usage)
}

type choice struct {
	value   *string
	choices []string
}

func (c choice) String() string { return *c.value }
func (c choice) Type() string   { return strings.Join(c.choices, "|") }

func (c choice) Choices() []string { return c.choices }

func (c choice) Set(text string) error {
	if !slices.Contains(c.choices, text) {
		return fmt.Errorf("choose one of %s", strings.Join(c.choices, ", "))
	}
	*c.value = text
	return nil
}

type threadCount int

func (n *threadCount) String() string { return strconv.Itoa(int(*n)) }
func (n *threadCount) Type() string   { return "int" }

func (n *threadCount) Set(text string) error {
	count, err := strconv.Atoi(text)
	if err != nil || count < 0 {
		return errors.New("give a number of cores, or 0 for all")
	}
	*n = threadCount(count)
	return nil
}
