package dataset

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/internal/filetree"
)

// reading collects what one path holds.
type reading struct {
	options        Reader
	acceptUnusable bool
	spool          *filetree.Spool

	Source
	set Set
	// tabColumns is the width of multi-tab labels, or 0.
	tabColumns int
	// origins identify the files and arrays that gave traces, however the path to them was spelt.
	origins []string
	// spelt is the path on disk as it was given, and resolved is its one spelling.
	spelt, resolved string
	// archives counts those that are open inside each other.
	archives int
}

func (r *reading) skip(name, reason string) {
	r.Skipped = append(r.Skipped, Skipped{Name: name, Reason: reason})
}

func (r *reading) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(r.Notes, text) {
		r.Notes = append(r.Notes, text)
	}
}

// noteValues records what the magnitudes beside the directions were.
func (r *reading) noteValues(values magnitudes) {
	if values.sizes {
		r.note(sizesNote)
	}
	if values.packets {
		r.Level = Packets
	}
}

// unusable returns an error, unless the data is only to be described.
func (r *reading) unusable(where, reason string) error {
	if r.Unusable = reason; r.acceptUnusable {
		return nil
	}
	return fmt.Errorf("%s: %s", where, reason)
}

// addOrigin takes a path that starts with the one that was given.
func (r *reading) addOrigin(path string) {
	r.origins = append(r.origins, r.resolved+strings.TrimPrefix(path, r.spelt))
}

func (r *reading) readPath(ctx context.Context) error {
	path, part, info, err := splitPart(r.Path)
	if err != nil {
		return err
	}
	if r.resolved, err = resolve(path); err != nil {
		return err
	}
	r.spelt = path
	r.spool = filetree.NewSpool(ctx)
	defer r.spool.Close()
	switch {
	case info.IsDir():
		// The walk's paths are cleaned, and those below "." have no folder at all.
		if r.spelt = filepath.Clean(path); r.spelt == "." {
			r.spelt, r.resolved = "", r.resolved+string(filepath.Separator)
		}
		err = r.readTree(ctx, path, filepath.Base(r.resolved), "", func(v filetree.Visitor) error { return filetree.WalkFolder(ctx, path, v) })
	case info.Mode().IsRegular():
		err = r.readFile(ctx, filetree.OnDisk(path), part, onDiskBeside(path))
	default:
		err = fmt.Errorf("%s: neither a file nor a folder", path)
	}
	if err != nil {
		return err
	}
	if r.Traces = len(r.set); r.Traces == 0 {
		return fmt.Errorf("%s: holds no traces", r.Path)
	}
	r.noteClocks()
	slices.SortStableFunc(r.Skipped, func(a, b Skipped) int { return compareNatural(a.Name, b.Name) })
	return nil
}

// splitPart takes FILE:PART apart, unless the whole is a path that exists.
func splitPart(whole string) (path, part string, info fs.FileInfo, err error) {
	info, err = os.Stat(whole)
	for i := 0; err != nil && i < len(whole); i++ {
		if whole[i] != ':' {
			continue
		}
		if file, statErr := os.Stat(whole[:i]); statErr == nil && file.Mode().IsRegular() {
			return whole[:i], whole[i+1:], file, nil
		}
	}
	return whole, "", info, err
}

// beside finds a file by its name in the folder of another.
type beside func(name string) (filetree.File, bool)

func onDiskBeside(path string) beside {
	dir, name := filepath.Split(path)
	compression := strings.TrimPrefix(name, filetree.WithoutCompression(name))
	return func(name string) (filetree.File, bool) {
		for _, suffix := range []string{compression, "", ".gz", ".xz", ".zst", ".bz2"} {
			if _, err := os.Stat(dir + name + suffix); err == nil {
				return filetree.OnDisk(dir + name + suffix), true
			}
		}
		return filetree.File{}, false
	}
}

// readFile reads a file that is a data set by itself.
func (r *reading) readFile(ctx context.Context, f filetree.File, part string, near beside) error {
	c, err := f.Open()
	if err != nil {
		return err
	}
	defer c.Close()
	format := formatOf(c)
	if forced := r.options.Format; forced != "" && (format != formatArchive || forced == FormatNPZ && filepath.Ext(f.Name) != ".zip" && c.IsZip()) {
		format = forced.recognisedAs()
	}
	switch {
	case format == formatArchive:
		if r.archives++; r.archives > maxArchives {
			return fmt.Errorf("%s: archives are nested deeper than the limit of %d", f.Path, maxArchives)
		}
		name, _, _ := strings.Cut(filepath.Base(f.Name), ".tar")
		return r.readTree(ctx, f.Path, strings.TrimSuffix(name, ".zip"), part, func(v filetree.Visitor) error {
			return filetree.WalkArchive(ctx, c, r.spool, v)
		})
	case format.isArray():
		r.Format = format
		return r.readArrayFile(ctx, c, part, near)
	case part != "":
		return fmt.Errorf("%s: neither an archive nor a file of arrays, so it has no part %q", f.Path, part)
	}
	file := r.parseFile(ctx, c, format)
	if file.err != nil {
		return file.err
	}
	folder, err := resolve(filepath.Dir(f.Path))
	if err != nil {
		return err
	}
	return r.addFiles(layout{root: filepath.Base(folder), alone: true, files: []*traceFile{file}}, format)
}

func (r *reading) noteClocks() {
	const hour = 3600
	var unsorted, long int
	for _, t := range r.set {
		if len(t.Times) > 0 && t.Times[len(t.Times)-1]-t.Times[0] > hour {
			long++
		}
		for i := 1; i < len(t.Times); i++ {
			if t.Times[i] < t.Times[i-1] {
				unsorted++
				break
			}
		}
	}
	if unsorted > 0 {
		r.note("times go backwards in %d traces; the order of their cells is kept", unsorted)
	}
	if 2*long > len(r.set) {
		r.note("most traces last over an hour; check that their times are in seconds")
	}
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

// someOf lists the first few names, for a message.
func someOf(names []string) string {
	const shown = 6
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}
