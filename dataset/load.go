package dataset

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
)

// Level says what the entries of a trace are.
type Level string

// The levels.
const (
	Cells   Level = "cells"
	Packets Level = "packets"
)

// Reader holds the choices of reading. The zero value recognises every format and reads captures as cells.
type Reader struct {
	// Format overrides what the content suggests. In a folder that holds several formats, it chooses one.
	Format Format
	// Level is what a capture is turned into. Other formats keep the entries that they have.
	Level Level
	// Guards are the relays whose connections are read from a capture; port 0 stands for any.
	// Without them, the guard is looked for.
	Guards []netip.AddrPort
	// DropSendmes leaves out of a capture the outgoing cells that are probably Tor's flow control.
	DropSendmes bool
	// PagesPerSite, if above 1, takes the labels for page numbers and gives that many to each site, as BigEnough does.
	PagesPerSite int
	// Unmonitored is the label that a set gives its unmonitored traces, such as its last class number.
	Unmonitored string
}

// Source says what was read from one path.
type Source struct {
	Path   string `json:"path"`
	Format Format `json:"format"`
	Level  Level  `json:"level"`
	Traces int    `json:"traces"`
	// EmptyRecords counts the rows that were left out for having neither cells nor a label.
	EmptyRecords int `json:"empty_records"`
	// Skipped lists the files, arrays and rows that were left out.
	Skipped []Skipped `json:"skipped,omitempty"`
	// Notes are sentences for the user about how values were understood.
	Notes []string `json:"notes,omitempty"`
	// Unusable says why nothing can be trained on it. Only Describe returns such a source.
	Unusable string `json:"unusable,omitempty"`
}

// Skipped is something at a path that was not read as a trace.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Load reads the data sets at the paths and joins them. A path is a folder, a tar or zip archive, or one file of any
// Format, compressed or not. FILE:PART is one array of an npz, or one file or folder of an archive.
//
// Traces keep the order of the paths, of a file's rows or lines, and the natural order of file names.
// Names are unique: a trace has its file's name unless an earlier one took it, and otherwise "site-instance".
// Data that is given twice is an error, since it would end up on both sides of a split.
func Load(ctx context.Context, paths ...string) (Set, error) {
	set, _, err := Reader{}.Load(ctx, paths...)
	return set, err
}

// Load is the function Load with the reader's choices. It also reports for each path which format it had and what was skipped.
func (r Reader) Load(ctx context.Context, paths ...string) (Set, []Source, error) {
	all, err := r.read(ctx, paths, false)
	return all.set, all.sources, err
}

// Description is what Describe finds.
type Description struct {
	Summary
	// DuplicateLoads is what Set.Duplicates counts.
	DuplicateLoads int      `json:"duplicate_loads"`
	Sources        []Source `json:"sources"`
	// Set is fit for training only if no source is Unusable.
	Set Set `json:"-"`
}

// Describe is Load for looking at data. It also takes what Load refuses: multi-tab sets, whose sites are joined
// with "+", labels without traces, and traces without labels.
func (r Reader) Describe(ctx context.Context, paths ...string) (Description, error) {
	all, err := r.read(ctx, paths, true)
	if err != nil {
		return Description{}, err
	}
	d := Description{Summary: all.set.Summary(), DuplicateLoads: all.set.Duplicates(), Sources: all.sources, Set: all.set}
	if all.tabColumns > 0 {
		d.Classes, d.MinPerSite, d.MaxPerSite = all.tabColumns, 0, 0
	}
	if _, unlabelled := all.set.siteSizes()[""]; unlabelled {
		d.Classes--
	}
	return d, nil
}

// join spares the first, and usually only, part of a large set a copy.
func join(set, more Set) Set {
	if set == nil {
		return more
	}
	return append(set, more...)
}

// joined is what several paths hold together.
type joined struct {
	set     Set
	sources []Source
	// tabColumns is the width of multi-tab labels, or 0.
	tabColumns int
}

func (r Reader) read(ctx context.Context, paths []string, acceptUnusable bool) (joined, error) {
	if err := r.check(paths); err != nil {
		return joined{}, err
	}
	var all joined
	readFrom := make(map[string]string)
	for _, path := range paths {
		one := &reading{options: r, acceptUnusable: acceptUnusable, Source: Source{Path: path, Level: Cells}}
		if err := one.readPath(ctx); err != nil {
			return joined{}, err
		}
		for _, origin := range one.origins {
			if earlier, ok := readFrom[origin]; ok {
				return joined{}, fmt.Errorf("the same traces are given twice, as %s and as %s", earlier, path)
			}
			readFrom[origin] = path
		}
		if err := r.relabel(one.set); err != nil {
			return joined{}, fmt.Errorf("%s: %w", path, err)
		}
		if len(all.sources) > 0 && all.sources[0].Level != one.Level {
			one.note("it holds %s, but %s holds %s, which an attack can tell apart", one.Level, paths[0], all.sources[0].Level)
		}
		all = joined{join(all.set, one.set), append(all.sources, one.Source), max(all.tabColumns, one.tabColumns)}
	}
	if r.Unmonitored != "" && all.set.siteSizes()[Unmonitored] == 0 {
		return joined{}, fmt.Errorf("no trace has the label %q that is to mean unmonitored", r.Unmonitored)
	}
	assignNames(all.set)
	if slices.ContainsFunc(all.set, func(t Trace) bool { return t.Times != nil }) {
		// An empty file cannot show that its set has times, and must not make the set look mixed.
		for i, t := range all.set {
			if t.Len() == 0 {
				all.set[i].Times = []float64{}
			}
		}
	}
	return all, nil
}

func (r Reader) check(paths []string) error {
	switch {
	case len(paths) == 0:
		return errors.New("no data set was given")
	case slices.Contains(paths, ""):
		return errors.New("the path of a data set is empty")
	case r.Format != "" && !slices.Contains(Formats(), r.Format):
		return fmt.Errorf("unknown format %q; choose one of %v", r.Format, Formats())
	case r.Level != "" && r.Level != Cells && r.Level != Packets:
		return fmt.Errorf("unknown level %q; choose %s or %s", r.Level, Cells, Packets)
	case r.Level == Packets && r.DropSendmes:
		return errors.New("SENDMEs can be dropped from cells, but not from packets")
	case r.PagesPerSite < 0:
		return fmt.Errorf("a site cannot have %d pages", r.PagesPerSite)
	}
	return nil
}

// relabel applies Unmonitored and PagesPerSite.
func (r Reader) relabel(set Set) error {
	for i, t := range set {
		switch {
		case t.Site == Unmonitored, t.Site == "":
		case t.Site == r.Unmonitored:
			set[i].Site = Unmonitored
		case r.PagesPerSite > 1:
			page, err := strconv.Atoi(t.Site)
			if err != nil || page < 0 {
				return fmt.Errorf("the label %q is not a page number", t.Site)
			}
			set[i].Site = strconv.Itoa(page / r.PagesPerSite)
		}
	}
	return nil
}
