package main

import (
	"context"
	"errors"
	"fmt"
	"strconv"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/dataset"
)

func (a *app) dataCommand() *cobra.Command {
	return commandGroup("data", "Work with data sets", a.dataInfoCommand())
}

type dataInfo struct {
	dataset.Summary
	Sources []dataset.Source `json:"sources"`
}

func (a *app) dataInfoCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use:   "info PATH...",
		Short: "Describe a data set",
		Long:  "Describe a data set: a folder, a file, or the X file of a pair. Several paths are joined into one set.",
		RunE: func(cmd *cobra.Command, paths []string) error {
			if len(paths) == 0 {
				return usageError(cmd, errors.New("give the path of a data set"))
			}
			set, sources, err := a.loadSources(cmd.Context(), paths)
			if err != nil {
				return err
			}
			info := dataInfo{set.Summary(), sources}
			return a.print(info, info.table())
		},
	}
	addThreadsFlag(cmd, new(int))
	return cmd
}

func (d dataInfo) table() table {
	var rows table
	for _, source := range d.Sources {
		rows = append(rows, []string{"source", fmt.Sprintf("%s (%s)", source.Path, source.Format)})
	}
	times := "no"
	if d.HasTimes {
		times = "yes"
	}
	return append(rows, table{
		{"traces", strconv.Itoa(d.Traces)},
		{"classes", strconv.Itoa(d.Classes)},
		{"traces per site", fmt.Sprintf("%d to %d", d.MinPerSite, d.MaxPerSite)},
		{"unmonitored traces", strconv.Itoa(d.Unmonitored)},
		{"failed loads", fmt.Sprintf("%d (under %d cells)", d.FailedLoads, dataset.MinCells)},
		{"cells", strconv.Itoa(d.Cells)},
		{"outgoing cells", strconv.Itoa(d.OutgoingCells)},
		{"marked dummies", strconv.Itoa(d.DummyCells)},
		{"cells per trace", fmt.Sprintf("%d to %d, median %d", d.MinLength, d.MaxLength, d.MedianLength)},
		{"times", times},
	}...)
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
	set, sources, err := dataset.LoadSources(ctx, paths...)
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
