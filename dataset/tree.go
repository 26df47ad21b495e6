package dataset

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"

	"github.com/frugal-wf/frugal/internal/filetree"
)

// tree sorts the files of a folder or an archive into traces, data sets of their own, and the rest.
type tree struct {
	*reading
	// part is the file or folder that is wanted, or "" for all. inner is what is wanted of that file.
	part, inner string

	mu sync.Mutex
	// files are parsed as they come, since an archive cannot go back.
	files            []*traceFile
	arrays, archives []filetree.File
	// twins may hold the labels of part.
	twins  []filetree.File
	traces int
}

// readTree reads the trace files that walk finds or, if there are none, the only array file or archive.
// where names the tree in messages, and root is the name of its top folder.
func (r *reading) readTree(ctx context.Context, where, root, part string, walk func(filetree.Visitor) error) error {
	t := &tree{reading: r}
	if t.part, t.inner, _ = strings.Cut(part, ":"); part != "" {
		t.part = filetree.WithoutCompression(path.Clean(t.part))
	}
	err := walk(filetree.Visitor{
		Visit: func(f filetree.File) error { return t.visit(ctx, f) },
		Skip: func(name, reason string) {
			t.mu.Lock()
			defer t.mu.Unlock()
			if t.wants(name) {
				t.skip(name, reason)
			}
		},
		Descend: func() bool { return !slices.ContainsFunc(t.files, (*traceFile).isTrace) },
	})
	if err = cmp.Or(ctx.Err(), err); err != nil {
		return err
	}
	slices.SortFunc(t.files, func(a, b *traceFile) int { return compareNatural(a.Name, b.Name) })
	byName := func(a, b filetree.File) int { return compareNatural(a.Name, b.Name) }
	slices.SortFunc(t.arrays, byName)
	slices.SortFunc(t.archives, byName)

	files, format, err := t.chooseFiles(where)
	switch {
	case err != nil:
		return err
	case len(files) == 0:
		return t.readOnlySet(ctx, where)
	}
	top := slices.MinFunc(files, func(a, b *traceFile) int { return depth(a.Name) - depth(b.Name) })
	arrays := t.withoutLabels()
	if i := slices.IndexFunc(arrays, func(f filetree.File) bool { return depth(f.Name) < depth(top.Name) }); i >= 0 {
		return errSeveralSets(where, []string{arrays[i].Name, path.Dir(top.Name)})
	}
	for _, f := range slices.Concat(arrays, t.archives) {
		t.skip(f.Name, "an archive or array beside trace files; give its own path to read it")
	}
	return r.addFiles(layout{where: where, root: root, alone: top.Name == t.part, files: files}, format)
}

func depth(name string) int { return strings.Count(name, "/") }

func (t *tree) wants(name string) bool {
	return t.part == "" || name == t.part || strings.HasPrefix(name, t.part+"/")
}

func (t *tree) visit(ctx context.Context, f filetree.File) error {
	isTwin := t.part != "" && path.Dir(f.Name) == path.Dir(t.part) && slices.Contains(labelNames(path.Base(t.part)), path.Base(f.Name))
	if !t.wants(f.Name) && !isTwin {
		return nil
	}
	c, err := f.Open()
	if err != nil {
		return t.addFile(&traceFile{File: f, err: err, guessed: true})
	}
	defer c.Close()
	format, forced := formatOf(c), t.options.Format.recognisedAs()
	list := &t.arrays
	switch {
	case isTwin:
		list = &t.twins
	case format == formatArchive:
		list = &t.archives
	case forced == "" || forced == format:
	case !forced.isArray() && (format == FormatCellText || format == FormatWFDefProxy && forced == FormatCellText):
		// Cell text is only a guess. A file that the format does not fit must have a trace's name to be missed.
		file := t.parseFile(ctx, c, forced)
		file.guessed = file.guessed || file.err != nil || file.cells() == 0
		return t.addFile(file)
	default:
		t.mu.Lock()
		defer t.mu.Unlock()
		t.skip(f.Name, fmt.Sprintf("not %s", t.options.Format))
		return nil
	}
	if list == &t.arrays && !format.isArray() {
		return t.addFile(t.parseFile(ctx, c, format))
	}
	// What is wrong with an array file matters only if it is the one to read, but it is not worth unpacking.
	if checkArrayHead(format, c.Head) != nil {
		c.Reader = strings.NewReader(string(c.Head))
	}
	kept, err := c.Keep(t.spool)
	if err != nil {
		return f.Wrap(err)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	*list = append(*list, kept)
	return nil
}

func (t *tree) addFile(f *traceFile) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.traces += len(f.traces); t.traces > maxTraces {
		return fmt.Errorf("%s: %w", t.Path, errTooManyTraces)
	}
	f.guessed = f.guessed && f.Name != t.part
	t.files = append(t.files, f)
	return nil
}

// chooseFiles returns the files of the data set and their format, and skips the others.
func (t *tree) chooseFiles(where string) ([]*traceFile, Format, error) {
	t.dropCopiesAndSubfolders()
	examples := make(map[Format]string)
	known := traceNames{sites: map[string]bool{}, suffixes: map[string]bool{}}
	for _, f := range slices.Backward(t.files) {
		if f.isTrace() {
			examples[f.format] = f.Name
			known.add(f.Name)
		}
	}
	formats := slices.Sorted(maps.Keys(examples))
	if len(formats) > 1 {
		return nil, "", fmt.Errorf("%s: holds both %s (%s) and %s (%s); give the format to read, or a path that holds one",
			where, formats[0], examples[formats[0]], formats[1], examples[formats[1]])
	}
	format := cmp.Or(append(formats, t.options.Format.recognisedAs(), FormatCellText)...)
	var chosen []*traceFile
	for _, f := range t.files {
		switch {
		case f.err == nil && len(f.traces) == 0, !f.isTrace() && !known.includes(f, format):
			t.skip(f.Name, f.whyNoTrace())
		case f.format != format && f.format != "" && (f.err != nil || f.cells() > 0):
			return nil, "", fmt.Errorf("%s: named like the traces beside it, but not %s; it is damaged, or does not belong", f.Path, format)
		case f.err != nil:
			return nil, "", f.err
		case len(chosen) > 0 && chosen[len(chosen)-1].Name == f.Name:
			return nil, "", fmt.Errorf("%s and %s are the same trace twice; move one away", chosen[len(chosen)-1].Path, f.Path)
		default:
			chosen = append(chosen, f)
		}
	}
	return chosen, format, nil
}

// dropCopiesAndSubfolders skips what lies below a folder that holds traces itself, such as their defended copies,
// and the unfiltered copies of its captures that tor-browser-crawler keeps.
func (t *tree) dropCopiesAndSubfolders() {
	names, hasTraces, reported := make(map[string]bool), make(map[string]bool), make(map[string]bool)
	for _, f := range t.files {
		if names[f.Name] = true; f.isTrace() {
			hasTraces[path.Dir(f.Name)] = true
		}
	}
	t.files = slices.DeleteFunc(t.files, func(f *traceFile) bool {
		if filtered, isCopy := strings.CutSuffix(f.Name, ".original"); isCopy && names[filtered] {
			t.skip(f.Name, "a copy of "+path.Base(filtered)+" from before it was filtered")
			return true
		}
		for dir := path.Dir(f.Name); dir != "."; dir = path.Dir(dir) {
			if hasTraces[path.Dir(dir)] {
				if !reported[dir] {
					t.skip(dir, filetree.SkippedFolder)
				}
				reported[dir] = true
				return true
			}
		}
		return false
	})
}

// readOnlySet reads the one array file, pair or archive of a tree without trace files.
func (t *tree) readOnlySet(ctx context.Context, where string) error {
	sets := t.withoutLabels()
	if len(sets) == 0 {
		sets = t.archives
	} else {
		for _, f := range t.archives {
			t.skip(f.Name, "an archive beside arrays; give its own path to read it")
		}
	}
	switch {
	case len(sets) == 1:
		return t.readFile(ctx, sets[0], t.inner, func(name string) (filetree.File, bool) {
			near := slices.Concat(t.arrays, t.twins)
			i := slices.IndexFunc(near, func(f filetree.File) bool { return f.Name == path.Join(path.Dir(sets[0].Name), name) })
			if i < 0 {
				return filetree.File{}, false
			}
			return near[i], true
		})
	case len(sets) > 1:
		names := make([]string, len(sets))
		for i, f := range sets {
			names[i] = f.Name
		}
		return errSeveralSets(where, names)
	case len(t.Skipped) > 0:
		first := slices.MinFunc(t.Skipped, func(a, b Skipped) int { return compareNatural(a.Name, b.Name) })
		return fmt.Errorf("%s: holds no traces: %d skipped, such as %s (%s)", where, len(t.Skipped), first.Name, first.Reason)
	case t.part != "":
		return fmt.Errorf("%s: has no member %q", where, t.part)
	}
	return nil
}

// errSeveralSets refuses to join sets unasked, which would mix training and test data.
func errSeveralSets(where string, names []string) error {
	return fmt.Errorf("%s: holds several data sets (%s); give the path of each one to read, as FOLDER/NAME or ARCHIVE:NAME", where, someOf(names))
}

// withoutLabels returns the array files but for those of labels, and reports the labels that belong to no traces.
// Labels that are all there is count as a data set.
func (t *tree) withoutLabels() []filetree.File {
	twins := make(map[string]bool)
	for _, f := range t.arrays {
		for _, twin := range labelNames(path.Base(f.Name)) {
			twins[path.Join(path.Dir(f.Name), twin)] = true
		}
	}
	var sets, stray []filetree.File
	for _, f := range t.arrays {
		switch name := path.Base(f.Name); {
		case twins[f.Name]:
		case len(labelNames(name)) == 0 && labelFile.MatchString(name):
			stray = append(stray, f)
		default:
			sets = append(sets, f)
		}
	}
	if len(sets) == 0 && !slices.ContainsFunc(t.files, (*traceFile).isTrace) {
		return stray
	}
	for _, f := range stray {
		t.skip(f.Name, "labels or indices without a file of traces")
	}
	return sets
}
