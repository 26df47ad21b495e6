package dataset

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/internal/filetree"
	"github.com/frugal-wf/frugal/internal/interrupt"
)

// traceFile is a text file or a capture, or an attempt to read another file as one.
type traceFile struct {
	filetree.File
	// format is empty if it could not be opened.
	format Format
	parsed
	err error
	// guessed is set if its content does not show it to be a trace, so that only its name can.
	guessed bool
}

// isTrace reports whether the content shows it to be a trace file, if perhaps a damaged one.
func (f *traceFile) isTrace() bool { return !f.guessed && (f.err != nil || len(f.traces) > 0) }

func (f *traceFile) cells() int {
	n := 0
	for _, t := range f.traces {
		n += t.Len()
	}
	return n
}

func (f *traceFile) whyNoTrace() string {
	switch {
	case f.format == "":
		return strings.TrimPrefix(f.err.Error(), f.Path+": ")
	case f.format == FormatTorLog && f.err == nil:
		return "a Tor log without circuit-padding events"
	}
	return "not a trace"
}

func (r *reading) parseFile(ctx context.Context, c *filetree.Content, format Format) *traceFile {
	f := &traceFile{File: filetree.File{Name: c.Name, Path: c.Path}, format: format}
	if format == FormatCellText {
		f.err = explainForeign(c.Head)
	}
	if f.err == nil {
		f.parsed, f.err = r.options.parse(format, interrupt.Reader(ctx, c))
	}
	if f.err = f.Wrap(f.err); format == FormatCellText {
		f.guessed = f.err != nil || !f.looksLikeCells()
	}
	return f
}

// looksLikeCells tells cell text from a list of indices or labels, which parses too. Such a list has no negative number
// but the label -1, which is no size.
func (f *traceFile) looksLikeCells() bool {
	t := f.traces[0]
	if _, named := siteOfFile(path.Base(f.Name)); named && t.Len() > 0 && !f.values.sizes {
		return true
	}
	return looksLikeTraffic(t) && (!f.values.sizes || !f.hasMinusOne)
}

func looksLikeTraffic(t Trace) bool { return slices.Contains(t.Directions, Incoming) }

// traceNames collects how the files of a set are named, to tell an empty or damaged one of them from a file of another kind.
type traceNames struct{ sites, suffixes map[string]bool }

func (n traceNames) add(name string) {
	stem, suffix := cutTraceSuffix(path.Base(name))
	site, _ := siteOfStem(stem)
	n.sites[site], n.suffixes[strings.ToLower(suffix)] = true, true
}

func (n traceNames) includes(f *traceFile, format Format) bool {
	stem, suffix := cutTraceSuffix(path.Base(f.Name))
	suffix = strings.ToLower(suffix)
	_, isCellName := siteOfFile(path.Base(f.Name))
	site, numbered := siteOfStem(stem)
	switch {
	case slices.Contains(tellingSuffixes, suffix):
		return n.suffixes[suffix] || len(n.suffixes) == 0 || format == FormatCellText && isCellName
	case !numbered, !n.suffixes[suffix] && (format != FormatCellText || !isCellName):
		return false
	}
	empty := f.err == nil && f.cells() == 0 && (suffix == "" || n.suffixes[suffix] || len(n.suffixes) == 0)
	return empty || site == Unmonitored || leadingDigits(site) == len(site) || n.sites[site]
}

// addFiles adds the traces of files that have one format.
func (r *reading) addFiles(l layout, format Format) error {
	r.Format = format
	if format == FormatCircpad {
		if err := r.orientCircpad(l.files); err != nil {
			return err
		}
	}
	if err := l.label(format); err != nil {
		return err
	}
	var values magnitudes
	for _, f := range l.files {
		values.join(f.values)
	}
	for _, f := range l.files {
		if !values.sizes && f.marked != nil {
			f.traces[0].markDummies(f.marked)
		}
		r.set = append(r.set, f.traces...)
		r.addOrigin(f.Path)
	}
	r.noteValues(values)
	r.noteRemarks(l.files)
	if len(r.set) > 0 && format == FormatCellText && !slices.ContainsFunc(r.set, looksLikeTraffic) {
		r.note("no cell is incoming; incoming cells need a negative sign")
	}
	return nil
}

// noteRemarks makes one note of each remark, however many files it is about.
func (r *reading) noteRemarks(files []*traceFile) {
	var order []string
	about := make(map[string][]string)
	for _, f := range files {
		for _, remark := range f.remarks {
			if about[remark] == nil {
				order = append(order, remark)
			}
			about[remark] = append(about[remark], f.Name)
		}
	}
	for _, remark := range order {
		if len(files) == 1 {
			r.note("%s", remark)
		} else {
			r.note("%s (in %d of %d files, such as %s)", remark, len(about[remark]), len(files), about[remark][0])
		}
	}
}
