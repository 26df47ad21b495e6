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

// readerKey finds the command's *dataset.Reader in its context, so that every load of a command obeys its flags.
type readerKey struct{}

func readerOf(ctx context.Context) dataset.Reader {
	if reader, ok := ctx.Value(readerKey{}).(*dataset.Reader); ok {
		return *reader
	}
	return dataset.Reader{}
}

func useReader(cmd *cobra.Command, reader *dataset.Reader) {
	cmd.SetContext(context.WithValue(cmd.Context(), readerKey{}, reader))
}

// readChoice is a flag that puts its reader to use when it is given, which leaves the command's hooks to the command.
type readChoice struct {
	choice
	cmd    *cobra.Command
	reader *dataset.Reader
}

func (c readChoice) Set(text string) error {
	useReader(c.cmd, c.reader)
	return c.choice.Set(text)
}

// addReadFlags adds --format and --level.
func addReadFlags(cmd *cobra.Command) *dataset.Reader {
	reader := &dataset.Reader{Level: dataset.Cells}
	formats, levels := namesOf(dataset.Formats()), namesOf([]dataset.Level{dataset.Cells, dataset.Packets})
	cmd.Flags().Var(readChoice{choice{(*string)(&reader.Format), formats}, cmd, reader}, "format",
		"read the data as `FORMAT`, whatever its content suggests: "+strings.Join(formats, ", "))
	cmd.Flags().Var(readChoice{choice{(*string)(&reader.Level), levels}, cmd, reader}, "level", "what a capture is turned into")
	return reader
}

// addAllReadFlags also adds the rarer choices, which the other commands leave to frugal data convert.
func addAllReadFlags(cmd *cobra.Command) {
	reader, flags := addReadFlags(cmd), cmd.Flags()
	cmd.PreRun = func(*cobra.Command, []string) { useReader(cmd, reader) }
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
	set, sources, err := readerOf(ctx).Load(ctx, paths...)
	a.logSources(sources)
	return set, sources, err
}

func (a *app) logSources(sources []dataset.Source) {
	for _, source := range sources {
		for _, note := range source.Notes {
			a.log.Info(source.Path + ": " + note)
		}
		if len(source.Skipped) > 0 {
			first := source.Skipped[0]
			a.log.Warn(source.Path+": not everything was read", "skipped", len(source.Skipped), "first", first.Name, "reason", first.Reason)
		}
	}
}
