package dataset

import (
	"archive/zip"
	"cmp"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strconv"

	"github.com/klauspost/compress/flate"

	"github.com/frugal-wf/frugal/internal/atomicfile"
	"github.com/frugal-wf/frugal/internal/npy"
)

// deepSELength is the width that DeepSE-WF expects unless it is told another.
const deepSELength = 5000

func (w *writing) writeNPZ(ctx context.Context, path string, target Target) error {
	if !w.summary.HasTimes && slices.ContainsFunc(w.set, func(t Trace) bool { return len(t.Times) > 0 }) {
		return errors.New("some traces have times and others have none, which one array cannot hold; write cell text")
	}
	w.startAtZero()
	width := w.chooseWidth(target)
	if err := checkShape(len(w.set), len(w.set)*width); err != nil {
		return fmt.Errorf("the array would be too large to read back, so give a length to cut traces to: %w", err)
	}
	sites, classes, err := w.numberSites(target)
	if err != nil {
		return err
	}
	names := make([]string, len(w.set))
	for i, t := range w.set {
		names[i] = t.Name
	}
	x, y := "X", "y"
	if target == TargetDeepSE {
		x, y = "traces", "labels"
	}
	return atomicfile.Write(path, w.Replace, func(file io.Writer) error {
		archive := zip.NewWriter(file)
		archive.RegisterCompressor(zip.Deflate, func(out io.Writer) (io.WriteCloser, error) { return flate.NewWriter(out, flate.BestSpeed) })
		for _, array := range []struct {
			key   string
			write func(io.Writer) error
		}{
			{x, func(out io.Writer) error { return w.writeRows(ctx, out, width) }},
			{y, func(out io.Writer) error { return npy.WriteInt64(out, classes) }},
			{siteNamesKey, func(out io.Writer) error { return npy.WriteStrings(out, sites) }},
			{traceNamesKey, func(out io.Writer) error { return npy.WriteStrings(out, names) }},
		} {
			out, err := archive.Create(array.key + ".npy")
			if err == nil {
				err = array.write(out)
			}
			if err != nil {
				return err
			}
		}
		return archive.Close()
	})
}

func (w *writing) chooseWidth(target Target) int {
	width := cmp.Or(w.Length, w.summary.MaxLength, 1)
	if target == TargetDeepSE {
		if w.Length == 0 {
			width = max(width, deepSELength)
		}
		if width != deepSELength {
			w.note("the rows have %d entries, and DeepSE-WF expects %d: give it that length, or cut the traces", width, deepSELength)
		}
		if !w.summary.HasTimes {
			w.note("the set has no times, so the rows hold directions, and DeepSE-WF's timing features will mean nothing")
		}
	}
	traces, cells := 0, 0
	for _, t := range w.set {
		if t.Len() > width {
			traces, cells = traces+1, cells+t.Len()-width
		}
	}
	if traces > 0 {
		w.note("%d traces are cut to %d cells, which loses %d cells", traces, width, cells)
	}
	return width
}

// numberSites returns the sites in the order of their class numbers, and each trace's number.
func (w *writing) numberSites(target Target) ([]string, []int64, error) {
	sites := w.Sites
	if sites == nil {
		sites = w.set.Sites()
	}
	numbers, renumbered := make(map[string]int64), false
	for i, site := range sites {
		numbers[site] = int64(i)
		if site == Unmonitored && target == TargetDeepSE {
			w.note("DeepSE-WF has no unmonitored traces, and will take them for one site, class %d", i)
		} else if site == Unmonitored {
			w.note("the unmonitored traces are class %d", i)
		} else if site != strconv.Itoa(i) {
			renumbered = true
		}
	}
	if renumbered {
		w.note("the labels become the numbers 0 to %d; the array %s has their names", len(sites)-1, siteNamesKey)
	}
	classes := make([]int64, len(w.set))
	for i, t := range w.set {
		var known bool
		if classes[i], known = numbers[t.Site]; !known {
			return nil, nil, fmt.Errorf("the site %q of trace %q is not among those given", t.Site, t.Name)
		}
	}
	return sites, classes, nil
}

// writeRows writes signed times as float64, or directions alone as int8.
func (w *writing) writeRows(ctx context.Context, out io.Writer, width int) error {
	descr, size := "|i1", 1
	if w.summary.HasTimes {
		descr, size = "<f8", 8
	}
	if err := npy.WriteHeader(out, descr, len(w.set), width); err != nil {
		return err
	}
	row := make([]byte, width*size)
	for _, t := range w.set {
		if err := ctx.Err(); err != nil {
			return err
		}
		directions := t.Directions[:min(t.Len(), width)]
		if w.summary.HasTimes {
			for i, direction := range directions {
				binary.LittleEndian.PutUint64(row[8*i:], math.Float64bits(float64(direction)*max(t.Times[i], zeroTime)))
			}
		} else {
			copy(row, asBytes(directions))
		}
		clear(row[len(directions)*size:])
		if _, err := out.Write(row); err != nil {
			return err
		}
	}
	return nil
}
