package dataset

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/internal/npy"
)

// Format names a file format.
type Format string

// The formats that Load reads.
const (
	FormatCellText Format = "cell-text"
	FormatNPZ      Format = "npz"
	FormatNPY      Format = "npy"
	FormatPickle   Format = "pickle"
)

// Source says what was read from one path.
type Source struct {
	Path   string `json:"path"`
	Format Format `json:"format"`
	Traces int    `json:"traces"`
	// Skipped lists the files, arrays and rows that were left out.
	Skipped []Skipped `json:"skipped,omitempty"`
	// Notes are sentences for the user about how values were understood.
	Notes []string `json:"notes,omitempty"`
}

// Skipped is something at a path that was not read as a trace.
type Skipped struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// Load reads the data sets at the paths and joins them. A path is a folder of cell text, one file of any Format,
// the X file of a pair, a folder with one such file or pair, or FILE.npz:KEY for one array of an archive.
//
// Traces keep the order of the paths, of an array's rows, and the natural order of a folder's file names.
// Names are unique: a trace has its file's name unless an earlier one took it, and otherwise "site-instance".
// Data that is given twice is an error, since it would end up on both sides of a split.
func Load(ctx context.Context, paths ...string) (Set, error) {
	set, _, err := LoadSources(ctx, paths...)
	return set, err
}

// LoadSources is Load, and also reports for each path which format it had and what was skipped.
func LoadSources(ctx context.Context, paths ...string) (Set, []Source, error) {
	if len(paths) == 0 {
		return nil, nil, errors.New("no data set was given")
	}
	var set Set
	sources := make([]Source, len(paths))
	readFrom := make(map[string]string)
	for i, path := range paths {
		r := reading{Source: Source{Path: path}}
		if err := r.readPath(ctx, path); err != nil {
			return nil, nil, err
		}
		for _, origin := range r.origins {
			if earlier, ok := readFrom[origin]; ok {
				return nil, nil, fmt.Errorf("the same traces are given twice, as %s and as %s", earlier, path)
			}
			readFrom[origin] = path
		}
		set, sources[i] = append(set, r.set...), r.Source
	}
	assignNames(set)
	if slices.ContainsFunc(set, func(t Trace) bool { return t.Times != nil }) {
		// An empty file cannot show that its set has times, and must not make the set look mixed.
		for i := range set {
			if set[i].Len() == 0 {
				set[i].Times = []float64{}
			}
		}
	}
	return set, sources, nil
}

// reading collects what one path holds.
type reading struct {
	Source
	set Set
	// origins identify the files and arrays that gave traces, however the path to them was spelt.
	origins []string
}

func (r *reading) skip(name, reason string) {
	r.Skipped = append(r.Skipped, Skipped{Name: name, Reason: reason})
}

func (r *reading) note(format string, args ...any) {
	r.Notes = append(r.Notes, fmt.Sprintf(format, args...))
}

func (r *reading) readPath(ctx context.Context, path string) error {
	var key string
	info, err := os.Stat(path)
	if before, after, found := strings.Cut(path, ".npz:"); found && err != nil {
		path, key = before+".npz", after
		info, err = os.Stat(path)
	}
	switch {
	case err != nil:
	case info.IsDir():
		err = r.readFolder(ctx, path)
	case info.Mode().IsRegular():
		err = r.readFile(ctx, path, key)
	default:
		err = fmt.Errorf("%s: neither a file nor a folder", path)
	}
	if err != nil {
		return err
	}
	if r.Traces = len(r.set); r.Traces == 0 {
		return fmt.Errorf("%s: holds no traces", path)
	}
	if n := countUnsorted(r.set); n > 0 {
		r.note("times go backwards in %d traces; the order of their cells is kept", n)
	}
	return nil
}

func countUnsorted(set Set) int {
	n := 0
	for _, t := range set {
		if !slices.IsSorted(t.Times) {
			n++
		}
	}
	return n
}

func (r *reading) readFile(ctx context.Context, path, key string) error {
	head, err := readHead(path)
	if err != nil {
		return err
	}
	if r.Format = formatOf(path, head); r.Format != FormatCellText {
		return r.readArrayFile(ctx, path, key)
	}
	dir, name := filepath.Split(path)
	site, ok := siteOfFile(name)
	if !ok {
		site, _ = cutCellSuffix(name)
	}
	return r.readCellFiles(ctx, dir, Set{{Name: name, Site: site}})
}

// headBytes is how much of a file is looked at to tell what it is.
const headBytes = 4096

func readHead(path string) ([]byte, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return io.ReadAll(io.LimitReader(f, headBytes))
}

// formatOf goes by content where a format has a signature. The suffix catches damaged files, and pickles
// of protocols 0 and 1, which have none.
func formatOf(name string, head []byte) Format {
	switch text := string(head); {
	case strings.HasPrefix(text, "PK\x03\x04"):
		return FormatNPZ
	case strings.HasPrefix(text, npy.Magic):
		return FormatNPY
	case strings.HasPrefix(text, "\x80"):
		return FormatPickle
	}
	switch strings.ToLower(filepath.Ext(name)) {
	case ".npz":
		return FormatNPZ
	case ".npy":
		return FormatNPY
	case ".pkl", ".pickle", ".p":
		return FormatPickle
	}
	return FormatCellText
}

// resolve returns the one spelling of a path: absolute, and without symbolic links if it exists.
func resolve(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	resolved, err := filepath.EvalSymlinks(absolute)
	if errors.Is(err, fs.ErrNotExist) {
		return absolute, nil
	}
	return resolved, err
}
