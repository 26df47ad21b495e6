package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/frugal"
	"github.com/frugal-wf/frugal/internal/atomicfile"
	"github.com/frugal-wf/frugal/internal/traceplot"
	"github.com/frugal-wf/frugal/online"
)

type dataInfoFlags struct {
	plot  outputFile
	trace string
}

type dataInfo struct {
	dataset.Description
	// Format and Level are those of the first source.
	Format           dataset.Format `json:"format"`
	Level            dataset.Level  `json:"level"`
	UnmonitoredShare float64        `json:"unmonitored_share"`
	// Attacks and Defenses can run on the set, and those in NeedTimes could if it had times.
	Attacks   []string `json:"attacks"`
	Defenses  []string `json:"defenses"`
	NeedTimes []string `json:"need_times"`
	Plot      string   `json:"plot,omitempty"`
}

func (a *app) dataInfoCommand() *cobra.Command {
	var flags dataInfoFlags
	cmd := &cobra.Command{
		Use:     "info PATH...",
		Short:   "Describe a data set",
		Long:    "Describe a data set: a folder, an archive, a file, or the X file of a pair. Several paths are joined into one set.",
		Example: "  frugal data info traces.tar.gz\n  frugal data info traces --plot trace.svg --trace 12-7",
		Args:    needPaths(1, "the path of a data set"),
		RunE:    func(cmd *cobra.Command, paths []string) error { return a.dataInfo(cmd.Context(), paths, flags) },
	}
	a.addAllReadFlags(cmd)
	cmd.Flags().StringVar(&flags.plot.path, "plot", "", "draw a trace into `FILE`, which ends in .svg, .png or .pdf")
	cmd.Flags().StringVar(&flags.trace, "trace", "", "the `NAME` of the trace to draw, or of its site (default: the first that did not fail)")
	addForceFlag(cmd, &flags.plot.force)
	return cmd
}

func (a *app) dataInfo(ctx context.Context, paths []string, flags dataInfoFlags) error {
	var kind string
	if flags.plot.path != "" {
		var err error
		if kind, err = traceplot.KindOf(flags.plot.path); err != nil {
			return err
		}
		if err := flags.plot.check(paths); err != nil {
			return err
		}
	} else if flags.trace != "" {
		return errors.New("--trace chooses what --plot draws; give both")
	}
	description, err := a.reader.Describe(ctx, paths...)
	if err != nil {
		return err
	}
	first := description.Sources[0]
	info := dataInfo{
		Description: description, Format: first.Format, Level: first.Level, Plot: flags.plot.path,
		UnmonitoredShare: float64(description.Unmonitored) / float64(description.Traces),
	}
	info.findMethods(a.catalogue(frugal.Compute{}))
	if flags.plot.path != "" {
		t, err := chooseTrace(info.Set, flags.trace)
		if err != nil {
			return err
		}
		err = atomicfile.Write(flags.plot.path, flags.plot.force, func(w io.Writer) error { return traceplot.Write(w, kind, t, info.Level) })
		if err != nil {
			return err
		}
	}
	return a.print(info, info.table())
}

func (d *dataInfo) findMethods(catalogue defenses.Catalogue) {
	d.Attacks, d.Defenses, d.NeedTimes = []string{}, []string{}, []string{}
	if slices.ContainsFunc(d.Sources, func(s dataset.Source) bool { return s.Unusable != "" }) {
		return
	}
	add := func(list *[]string, name string, needsTimes bool) {
		if needsTimes && !d.HasTimes {
			list = &d.NeedTimes
		}
		*list = append(*list, name)
	}
	for _, name := range attacks.Names() {
		add(&d.Attacks, name, attacks.NeedsTimes(attacks.Config{Attack: name}))
	}
	add(&d.Defenses, frugal.FileKind, false) // it has no name in the catalogue, and sees directions alone
	for _, name := range catalogue.Names() {
		// A defence that must be trained first cannot be opened and asked. Only FRUGAL's own runs without a clock.
		needsTimes := name != online.FrugalKind
		if defense, err := catalogue.Open(name); err == nil {
			traits := defenses.TraitsOf(defense)
			needsTimes = !traits.WholeTrace && !traits.Untimed
		}
		add(&d.Defenses, name, needsTimes)
	}
}

// chooseTrace returns the trace with the name, or else the first good one of the site with the name, or of any.
func chooseTrace(set dataset.Set, name string) (dataset.Trace, error) {
	for _, fits := range []func(dataset.Trace) bool{
		func(t dataset.Trace) bool { return t.Name == name },
		func(t dataset.Trace) bool { return (name == "" || t.Site == name) && !t.Failed() },
		func(t dataset.Trace) bool { return (name == "" || t.Site == name) && t.Len() > 0 },
	} {
		if i := slices.IndexFunc(set, fits); i >= 0 {
			return set[i], nil
		}
	}
	if name == "" {
		return dataset.Trace{}, errors.New("no trace has a cell to draw")
	}
	return dataset.Trace{}, fmt.Errorf("no trace or site with cells is called %q; the first trace is %q", name, set[0].Name)
}

func (d dataInfo) table() table {
	var rows table
	add := func(name, format string, args ...any) {
		rows = append(rows, []string{name, fmt.Sprintf(format, args...)})
	}
	for _, source := range d.Sources {
		add("source", "%s (%s)", source.Path, source.Format)
	}
	add("traces", "%d", d.Traces)
	add("classes", "%d", d.Classes)
	if d.MaxPerSite > 0 {
		add("traces per site", "%s", span(d.MinPerSite, d.MaxPerSite))
	}
	add("unmonitored traces", "%d (%s)", d.Unmonitored, percent(d.UnmonitoredShare))
	unit := string(d.Level)
	add(unit, "%d", d.Cells)
	if d.Cells > 0 {
		add("outgoing "+unit, "%d (%s)", d.OutgoingCells, percent(float64(d.OutgoingCells)/float64(d.Cells)))
		add("marked dummies", "%d", d.DummyCells)
		add(unit+" per trace", "%s, median %d", span(d.MinLength, d.MaxLength), d.MedianLength)
		add("times", "%s", map[bool]string{true: "yes", false: "no"}[d.HasTimes])
		add("failed loads", "%d (under %d %s)", d.FailedLoads, dataset.MinCells, unit)
		add("duplicate loads", "%d", d.DuplicateLoads)
	}
	if len(d.Defenses) > 0 {
		add("attacks", "%s", strings.Join(d.Attacks, ", "))
		add("defences", "%s", strings.Join(d.Defenses, ", "))
	}
	if len(d.NeedTimes) > 0 {
		add("need times", "%s", strings.Join(d.NeedTimes, ", "))
	}
	for _, source := range d.Sources {
		if source.Unusable != "" {
			add("cannot be used", "%s", source.Unusable)
		}
		for _, note := range source.Notes {
			add("note", "%s", note)
		}
		const listed = 10
		for _, skipped := range source.Skipped[:min(len(source.Skipped), listed)] {
			add("skipped", "%s (%s)", skipped.Name, skipped.Reason)
		}
		if more := len(source.Skipped) - listed; more > 0 {
			add("skipped", "%d more, which --json lists", more)
		}
	}
	if d.Plot != "" {
		add("plot", "%s", d.Plot)
	}
	return rows
}

func span(least, most int) string {
	if least == most {
		return strconv.Itoa(least)
	}
	return fmt.Sprintf("%d to %d", least, most)
}
