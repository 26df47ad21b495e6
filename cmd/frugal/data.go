package main

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"strings"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/dataset"
)

func (a *app) dataCommand() *cobra.Command {
	return commandGroup("data", "Describe, convert and split data sets", a.dataInfoCommand(), a.dataConvertCommand(), a.dataSplitCommand())
}

// addDataFlag adds the required --data, and the flags that say how it is read. Commas do not split it, since paths may contain them.
func (a *app) addDataFlag(cmd *cobra.Command, paths *[]string) {
	cmd.Flags().StringArrayVar(paths, "data", nil, "the data set at `PATH`; repeat to join sets (required)")
	_ = cmd.MarkFlagRequired("data") // fails only for a flag that does not exist
	a.addReadFlags(cmd)
}

// addReadFlags adds --format and --level.
func (a *app) addReadFlags(cmd *cobra.Command) {
	formats := namesOf(dataset.Formats())
	cmd.Flags().Var(choice{(*string)(&a.reader.Format), formats}, "format",
		"read the data as `FORMAT`, whatever its content suggests: "+strings.Join(formats, ", "))
	addChoiceFlag(cmd, (*string)(&a.reader.Level), "level", "what a capture is turned into", string(dataset.Cells), string(dataset.Packets))
}

// addAllReadFlags also adds the rarer choices, which the other commands leave to frugal data convert.
func (a *app) addAllReadFlags(cmd *cobra.Command) {
	a.addReadFlags(cmd)
	reader, flags := &a.reader, cmd.Flags()
	flags.Func("guard", "read a capture's connections to `ADDRESS[:PORT]`; may be repeated (default: found by their traffic)", func(text string) error {
		guard, err := netip.ParseAddrPort(text)
		if address, addressErr := netip.ParseAddr(text); addressErr == nil {
			guard = netip.AddrPortFrom(address, 0)
		} else if err != nil {
			return errors.New("give an IP address, with or without a port")
		}
		reader.Guards = append(reader.Guards, guard)
		return nil
	})
	flags.BoolVar(&reader.DropSendmes, "drop-sendmes", false, "leave a capture's probable SENDME cells out")
	flags.IntVar(&reader.PagesPerSite, "pages-per-site", 0, "take the labels for page numbers, `N` to a site (10 in BigEnough and Goodenough)")
	flags.StringVar(&reader.Unmonitored, "unmonitored", "", "the `LABEL` that the set gives its unmonitored traces")
	addThreadsFlag(cmd, new(int))
}

func namesOf[T ~string](values []T) []string {
	names := make([]string, len(values))
	for i, value := range values {
		names[i] = string(value)
	}
	return names
}

// needPaths is the Args of a command that takes at least n paths.
func needPaths(n int, what string) cobra.PositionalArgs {
	return func(cmd *cobra.Command, paths []string) error {
		if len(paths) < n {
			return usageError(cmd, fmt.Errorf("give %s", what))
		}
		return nil
	}
}

// loadData reads and joins the sets of --data.
func (a *app) loadData(ctx context.Context, paths []string) (dataset.Set, error) {
	set, _, err := a.loadSources(ctx, paths)
	if err == nil {
		a.log.Info("loaded", "traces", len(set), "classes", len(set.Sites()))
	}
	return set, err
}

// loadSources reads the sets and tells the user what was left out of them or guessed.
func (a *app) loadSources(ctx context.Context, paths []string) (dataset.Set, []dataset.Source, error) {
	set, sources, err := a.reader.Load(ctx, paths...)
	for _, source := range sources {
		for _, note := range source.Notes {
			a.log.Info(source.Path + ": " + note)
		}
		if len(source.Skipped) > 0 {
			first := source.Skipped[0]
			a.log.Warn(source.Path+": not everything was read", "skipped", len(source.Skipped), "first", first.Name, "reason", first.Reason)
		}
	}
	return set, sources, err
}
