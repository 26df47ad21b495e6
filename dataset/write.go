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

	"github.com/frugal-wf/frugal/internal/parallel"
)

// WriteOptions are the choices of Write and WriteCellText.
type WriteOptions struct {
	// MarkDummies adds a third column to cell text: 1 for a dummy and 0 for a real cell.
	// A trace without times keeps its one column, in which a dummy is ±888. Maybenot logs get sp and rp.
	MarkDummies bool
	// Replace allows a file, or a folder of trace files, to be replaced.
	Replace bool
	// Length is the width of an npz, to which longer traces are cut. With 0, none is.
	Length int
	// Sites gives an npz its class numbers, so that the parts of a set can share them. The default is the set's own sites.
	Sites []string
}

// WriteCellText writes one file per trace into dir, from which Load reads the same sites, cells and times.
// A file has its trace's name if that name gives the site and no earlier trace has it, and otherwise "site-instance".
//
// The folder appears complete or not at all. It must pass CheckOutputDir.
func WriteCellText(ctx context.Context, dir string, s Set, opts WriteOptions) error {
	files, err := s.withFileNames()
	if err != nil {
		return err
	}
	return buildFolder(dir, opts.Replace, func(staged string) error {
		return writeFiles(ctx, len(files), func(i int, buffer []byte) (string, []byte) {
			return filepath.Join(staged, files[i].Name), appendCellText(buffer, files[i], opts.MarkDummies)
		})
	})
}

// withFileNames returns the set with unique names that give the sites.
func (s Set) withFileNames() (Set, error) {
	if err := s.checkWritable(); err != nil {
		return nil, err
	}
	files := slices.Clone(s)
	for i, t := range files {
		if site, ok := siteOfFile(t.Name); !ok || site != t.Site {
			files[i].Name = ""
		}
	}
	assignNames(files)
	return files, nil
}

func (s Set) checkWritable() error {
	if i := slices.IndexFunc(s, func(t Trace) bool { return t.Site == "" }); i >= 0 {
		return fmt.Errorf("trace %q (index %d) has no site", s[i].Name, i)
	}
	return s.Validate()
}

// writeFiles writes n files on all cores. file returns the path of each, and its text appended to buffer.
// The buffers are reused, or their garbage would let the heap grow to twice the set.
func writeFiles(ctx context.Context, n int, file func(i int, buffer []byte) (path string, text []byte)) error {
	buffers := make([][]byte, parallel.Threads(0))
	return parallel.ForWorkers(ctx, n, len(buffers), func(worker, i int) error {
		path, text := file(i, buffers[worker])
		buffers[worker] = text[:0]
		return writeNewFile(path, text)
	})
}

// writeNewFile fails rather than overwrite, which two names that differ in case would do on some file systems.
func writeNewFile(path string, data []byte) error {
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if err != nil {
		return err
	}
	_, err = f.Write(data)
	return errors.Join(err, f.Close())
}

func appendCellText(text []byte, t Trace, markDummies bool) []byte {
	var time []byte
	for i, direction := range t.Directions {
		value, mark := int64(direction), byte('0')
		if markDummies && t.Dummy != nil && t.Dummy[i] {
			mark = '1'
		}
		if t.Times == nil {
			if mark == '1' {
				value *= dummyValue
			}
			text = append(strconv.AppendInt(text, value, 10), '\n')
			continue
		}
		// Formatting is the main cost, and most cells share their time with the one before.
		if i == 0 || math.Float64bits(t.Times[i]) != math.Float64bits(t.Times[i-1]) {
			time = append(strconv.AppendFloat(time[:0], t.Times[i], 'f', -1, 64), '\t')
		}
		text = strconv.AppendInt(append(text, time...), value, 10)
		if markDummies {
			text = append(text, '\t', mark)
		}
		text = append(text, '\n')
	}
	return text
}
