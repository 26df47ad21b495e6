package main

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/frugal-wf/frugal/attacks"
)

// addCompletions has a shell offer the values of the flags of cmd, and of the commands below it.
func (a *app) addCompletions(cmd *cobra.Command) {
	named := map[string]cobra.CompletionFunc{
		"attack":     only(attacks.Names()),
		"embedding":  only(attacks.Names()),
		"classifier": only(attacks.Networks()),
		"defense":    orFiles(a.catalogue(attacks.Compute{}).Names()),
	}
	cmd.Flags().VisitAll(func(flag *pflag.Flag) {
		complete := named[flag.Name]
		if value, ok := flag.Value.(interface{ Choices() []string }); ok && len(value.Choices()) > 0 {
			complete = only(value.Choices())
		}
		if complete != nil {
			_ = cmd.RegisterFlagCompletionFunc(flag.Name, complete) // fails only for a flag that does not exist, or has one
		}
	})
	for _, below := range cmd.Commands() {
		a.addCompletions(below)
	}
}

func only(values []string) cobra.CompletionFunc {
	return cobra.FixedCompletions(values, cobra.ShellCompDirectiveNoFileComp)
}

// orFiles offers the values that match what was typed. If none does, the shell offers files.
func orFiles(values []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		others := func(value string) bool { return !strings.HasPrefix(value, typed) }
		return slices.DeleteFunc(slices.Clone(values), others), cobra.ShellCompDirectiveDefault
	}
}
