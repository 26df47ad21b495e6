package dataset

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// readFolder reads the cell text in a folder or, if there is none, its only array data set.
func (r *reading) readFolder(ctx context.Context, dir string) error {
	traces, arrays, err := r.listFolder(dir)
	if err != nil {
		return err
	}
	if len(traces) > 0 {
		for _, name := range arrays {
			r.skip(name, "an archive or array beside cell text; give its own path to read it")
		}
		r.Format = FormatCellText
		return r.readCellFiles(ctx, dir, traces)
	}

	switch arrays = r.withoutLabels(arrays); {
	case len(arrays) == 1:
		return r.readFile(ctx, filepath.Join(dir, arrays[0]), "")
	case len(arrays) > 1:
		// Joining them unasked would mix training and test sets.
		return fmt.Errorf("%s: holds several data sets (%s); give the path of each one to read", dir, someOf(arrays))
	case len(r.Skipped) > 0:
		return fmt.Errorf("%s: holds no traces: %d skipped, such as %s (%s)", dir, len(r.Skipped), r.Skipped[0].Name, r.Skipped[0].Reason)
	}
	return nil
}

// withoutLabels leaves out the files of labels, and reports those that belong to no file of traces.
func (r *reading) withoutLabels(names []string) []string {
	twins := make(map[string]bool)
	for _, name := range names {
		for _, twin := range labelNames(name) {
			twins[twin] = true
		}
	}
	return slices.DeleteFunc(names, func(name string) bool {
		stray := !twins[name] && len(labelNames(name)) == 0 && labelFile.MatchString(name)
		if stray {
			r.skip(name, "labels without a file of traces")
		}
		return twins[name] || stray
	})
}

// listFolder returns the cell text files, as traces with a name and a site, and the names of the array files.
func (r *reading) listFolder(dir string) (traces Set, arrays []string, err error) {
	entries, err := os.ReadDir(dir)
	if err != nil {
		return nil, nil, err
	}
	slices.SortFunc(entries, func(a, b fs.DirEntry) int { return compareNatural(a.Name(), b.Name()) })
	for _, entry := range entries {
		name, mode := entry.Name(), entry.Type()
		path := filepath.Join(dir, name)
		if hidden(name) {
			r.skip(name, "hidden")
			continue
		}
		if mode == fs.ModeSymlink {
			target, err := os.Stat(path)
			if err != nil {
				return nil, nil, err
			}
			mode = target.Mode()
		}
		switch site, named := siteOfFile(name); {
		case mode.IsDir():
			r.skip(name, "a folder; give its own path to read it")
		case !mode.IsRegular():
			r.skip(name, "not a regular file")
		case named:
			traces = append(traces, Trace{Name: name, Site: site})
		default:
			head, err := readHead(path)
			if err != nil {
				return nil, nil, err
			}
			if formatOf(name, head) != FormatCellText {
				arrays = append(arrays, name)
			} else if t, _ := parseHead(head); looksLikeTraffic(t) {
				return nil, nil, fmt.Errorf("%s: holds cells, but its name gives no site; name it SITE-NUMBER, or move it out of the folder", path)
			} else {
				r.skip(name, "not cell text")
			}
		}
	}
	return traces, arrays, nil
}

func hidden(name string) bool { return strings.HasPrefix(name, ".") }

// looksLikeTraffic tells a trace from a list of indices or labels, which parses too but has no negative number.
func looksLikeTraffic(t Trace) bool { return slices.Contains(t.Directions, Incoming) }

// someOf lists the first few names, for a message.
func someOf(names []string) string {
	const shown = 6
	if len(names) > shown {
		return fmt.Sprintf("%s and %d more", strings.Join(names[:shown], ", "), len(names)-shown)
	}
	return strings.Join(names, ", ")
}

// readCellFiles fills in traces, which are named after files in dir.
func (r *reading) readCellFiles(ctx context.Context, dir string, traces Set) error {
	files := make([]cellFile, len(traces))
	err := forEach(ctx, len(traces), func(i int) (err error) {
		files[i], err = readCellFile(filepath.Join(dir, traces[i].Name))
		return err
	})
	if err != nil {
		return err
	}
	home, err := resolve(dir)
	if err != nil {
		return err
	}
	sizes := slices.ContainsFunc(files, func(f cellFile) bool { return f.sizes })
	for i, f := range files {
		t := f.trace(sizes)
		t.Name, t.Site = traces[i].Name, traces[i].Site
		r.set = append(r.set, t)
		r.origins = append(r.origins, filepath.Join(home, t.Name))
	}
	if sizes {
		r.note(sizesNote)
	}
	if !slices.ContainsFunc(r.set, looksLikeTraffic) {
		r.note("no cell is incoming; incoming cells need a negative sign")
	}
	return nil
}
