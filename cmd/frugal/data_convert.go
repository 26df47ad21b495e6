package main

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/dataset"
)

// writeFlags say how a data set is written.
type writeFlags struct {
	target  dataset.Target
	options dataset.WriteOptions
}

func (w *writeFlags) add(cmd *cobra.Command, defaultTarget string) {
	cmd.Flags().Var(choice{(*string)(&w.target), namesOf(dataset.Targets())}, "to", "the layout to write (default "+defaultTarget+")")
	cmd.Flags().IntVar(&w.options.Length, "length", 0, "cut or pad the rows of an npz to `N` entries (default: none is cut)")
	cmd.Flags().BoolVar(&w.options.MarkDummies, "mark-dummies", false, "keep the marks of dummies, in cell text or Maybenot logs")
	addForceFlag(cmd, &w.options.Replace)
}

// check refuses, before any long work, an output that could not be written or that would destroy an input.
func (w *writeFlags) check(out string, inputs []string) error {
	if err := checkSparesInputs(out, inputs); err != nil {
		return err
	}
	return dataset.CheckOutput(out, w.target, w.options)
}

// written is a data set that a command wrote.
type written struct {
	Out    string `json:"out"`
	Traces int    `json:"traces"`
	// Notes say what the layout could not hold.
	Notes []string `json:"notes"`
}

func (w *writeFlags) write(ctx context.Context, out string, set dataset.Set) (written, error) {
	notes, err := dataset.Write(ctx, out, set, w.target, w.options)
	return written{Out: out, Traces: len(set), Notes: append([]string{}, notes...)}, err
}

type convertResult struct {
	written
	To dataset.Target `json:"to"`
}

func (a *app) dataConvertCommand() *cobra.Command {
	var flags writeFlags
	cmd := &cobra.Command{
		Use:   "convert IN... OUT",
		Short: "Write a data set in another layout",
		Long: `Write a data set as cell text, as WFlib's or DeepSE-WF's npz, or as Maybenot logs.
Several inputs are joined. The result says what the layout could not hold.`,
		Example: "  frugal data convert crawl traces\n  frugal data convert traces NoDef.npz --to deepse --length 5000",
		Args:    needPaths(2, "the path of a data set, and where to write it"),
		RunE: func(cmd *cobra.Command, paths []string) error {
			return a.convert(cmd.Context(), paths[:len(paths)-1], paths[len(paths)-1], flags)
		},
	}
	a.addAllReadFlags(cmd)
	flags.add(cmd, "wflib if OUT ends in .npz, else cell-text")
	return cmd
}

func (a *app) convert(ctx context.Context, inputs []string, out string, flags writeFlags) error {
	suffix := strings.ToLower(filepath.Ext(out))
	switch {
	case flags.target != "":
	case suffix == ".npz":
		flags.target = dataset.TargetWFlib
	case slices.Contains([]string{".npy", ".pkl", ".pcap", ".csv", ".json", ".log", ".zip", ".tar", ".gz", ".xz", ".h5"}, suffix):
		return fmt.Errorf("cannot write a %s file; name an .npz file, or a folder", suffix)
	default:
		flags.target = dataset.TargetCellText
	}
	if err := flags.check(out, inputs); err != nil {
		return err
	}
	set, sources, err := a.loadSources(ctx, inputs)
	if err != nil {
		return err
	}
	result := convertResult{To: flags.target}
	if result.written, err = flags.write(ctx, out, set); err != nil {
		return err
	}
	if slices.ContainsFunc(sources, func(s dataset.Source) bool { return s.Level == dataset.Packets }) {
		result.Notes = append(result.Notes, "each packet is written as one cell, without its size")
	}
	rows := table{{"traces", strconv.Itoa(result.Traces)}, {"written to", fmt.Sprintf("%s (%s)", out, flags.target)}}
	for _, note := range result.Notes {
		rows = append(rows, []string{"note", note})
	}
	return a.print(result, rows)
}
