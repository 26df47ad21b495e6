package dataset

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/frugal-wf/frugal/internal/atomicfile"
)

// Target names a layout that is written.
type Target string

// The layouts that Write makes.
const (
	// TargetCellText is a folder with a file for each trace.
	TargetCellText Target = "cell-text"
	// TargetWFlib is an npz of X and y.
	TargetWFlib Target = "wflib"
	// TargetDeepSE is an npz of traces and labels.
	TargetDeepSE Target = "deepse"
	// TargetMaybenot is a folder with a folder of logs for each site.
	TargetMaybenot Target = "maybenot"
)

// Targets returns the layouts that Write makes.
func Targets() []Target { return []Target{TargetCellText, TargetWFlib, TargetDeepSE, TargetMaybenot} }

// IsFile reports whether the layout is one npz file, and not a folder.
func (t Target) IsFile() bool { return t == TargetWFlib || t == TargetDeepSE }

// CheckOutput reports why Write would refuse path and opts, so that a caller can find out before long work.
func CheckOutput(path string, target Target, opts WriteOptions) error {
	switch {
	case !slices.Contains(Targets(), target):
		return fmt.Errorf("unknown layout %q; choose one of %v", target, Targets())
	case opts.Length < 0 || opts.Length > maxCells:
		return fmt.Errorf("the length %d is not between 0 and %d", opts.Length, maxCells)
	case target.IsFile() && opts.MarkDummies:
		return errors.New("an npz has no place for dummy marks; write cell text or Maybenot logs to keep them")
	case target.IsFile():
		return atomicfile.Check(path, opts.Replace)
	case opts.Length > 0:
		return fmt.Errorf("only an npz has a length, and %s keeps every cell", target)
	}
	return CheckOutputDir(path, opts.Replace)
}

// Write writes the set in a layout from which Load reads the same sites, cells and times. It returns a sentence for
// each thing that the layout could not hold as it was. The output appears complete or not at all.
func Write(ctx context.Context, path string, s Set, target Target, opts WriteOptions) (notes []string, err error) {
	if err := CheckOutput(path, target, opts); err != nil {
		return nil, err
	}
	if err := s.checkWritable(); err != nil {
		return nil, err
	}
	w := &writing{WriteOptions: opts, set: s, summary: s.Summary()}
	if w.summary.DummyCells > 0 && !opts.MarkDummies {
		w.note("%d dummies are written like real cells, without their marks", w.summary.DummyCells)
	}
	switch target {
	case TargetCellText:
		err = WriteCellText(ctx, path, s, opts)
	case TargetMaybenot:
		err = w.writeMaybenot(ctx, path)
	default:
		err = w.writeNPZ(ctx, path, target)
	}
	if err != nil {
		return nil, err
	}
	return w.notes, nil
}

// writing is one call of Write.
type writing struct {
	WriteOptions
	set     Set
	summary Summary
	notes   []string
}

func (w *writing) note(format string, args ...any) {
	w.notes = append(w.notes, fmt.Sprintf(format, args...))
}

// startAtZero moves the traces that have negative times, which no unsigned layout holds, or Unix times, of which
// float32 keeps nothing.
func (w *writing) startAtZero() {
	const latestStart = 1e6
	w.set = slices.Clone(w.set)
	moved := 0
	for i, t := range w.set {
		if len(t.Times) == 0 {
			continue
		}
		if start := slices.Min(t.Times); start < 0 || start > latestStart {
			moved++
			w.set[i].Times = make([]float64, t.Len())
			for j, at := range t.Times {
				w.set[i].Times[j] = at - start
			}
		}
	}
	if moved > 0 {
		w.note("%d traces have negative or absolute times, and are moved to start at 0", moved)
	}
}

func (w *writing) writeMaybenot(ctx context.Context, dir string) error {
	if w.summary.Cells > 0 && !w.summary.HasTimes {
		return errors.New("a Maybenot log needs a time for each cell, and the set lacks them")
	}
	w.startAtZero()
	const latest = 1e8 // a reader takes later times for Unix times
	rounded := false
	for _, t := range w.set {
		for _, at := range t.Times {
			if at >= latest {
				return fmt.Errorf("trace %q lasts %g seconds, too long for a Maybenot log", t.Name, at)
			}
			rounded = rounded || seconds(int64(math.Round(at*1e9))) != at
		}
	}
	if rounded {
		w.note("times are rounded to whole nanoseconds")
	}
	numbers := instanceNumbers(w.set)
	return buildFolder(dir, w.Replace, func(staged string) error {
		for _, site := range w.set.Sites() {
			if err := os.Mkdir(filepath.Join(staged, escapeSite(site)), 0o777); err != nil {
				return err
			}
		}
		return writeFiles(ctx, len(w.set), func(i int, buffer []byte) (string, []byte) {
			path := filepath.Join(staged, escapeSite(w.set[i].Site), strconv.Itoa(numbers[i])+".log")
			return path, appendMaybenot(buffer, w.set[i], w.MarkDummies)
		})
	})
}

// instanceNumbers tells the traces of each site apart, by the numbers in their names as far as those go.
func instanceNumbers(s Set) []int {
	named := slices.Clone(s)
	for i, t := range s {
		named[i].Name = ""
		stem, _ := cutTraceSuffix(t.Name)
		if n, ok := instanceOf(stem); ok {
			named[i].Name = instanceName(t.Site, n)
		}
	}
	assignNames(named)
	numbers := make([]int, len(s))
	for i, t := range named {
		numbers[i], _ = instanceOf(t.Name)
	}
	return numbers
}
