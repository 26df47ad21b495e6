package dataset

import (
	"archive/zip"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/internal/npy"
	"github.com/frugal-wf/frugal/internal/pickle"
	"github.com/frugal-wf/frugal/internal/zipfile"
)

// member is an array that is decoded only if it turns out to be needed.
type member struct {
	// key is empty for the only array of a file.
	key string
	// where names the array in messages.
	where string
	// maxValues is the most that the array's file could hold.
	maxValues int64
	decode    func() (pickle.Value, error)
}

// readArrayFile reads a file of named arrays (all of them, or the one with the key), or a lone array and its twin.
func (r *reading) readArrayFile(ctx context.Context, path, key string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	members, err := listMembers(f, r.Format)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	origin, err := resolve(path)
	if err != nil {
		return err
	}
	if len(members) == 1 && members[0].key == "" {
		r.origins = append(r.origins, origin)
		return r.readPair(ctx, path, members[0])
	}

	keys := make([]string, len(members))
	for i, m := range members {
		keys[i] = m.key
	}
	used := make(map[string]bool)
	for _, x := range members {
		twins := labelNames(x.key)
		y := slices.IndexFunc(keys, func(key string) bool { return slices.Contains(twins, key) })
		if y < 0 || key != "" && key != x.key {
			continue
		}
		if err := r.readArrays(ctx, x, members[y]); err != nil {
			return err
		}
		used[x.key], used[keys[y]] = true, true
		r.origins = append(r.origins, origin+":"+x.key)
	}
	if len(used) == 0 {
		return fmt.Errorf("%s: no traces with labels among the arrays (%s); want X and y, X_NAME and y_NAME, traces and labels, "+
			"data and labels, or feature and label", r.Path, someOf(keys))
	}
	for _, key := range keys {
		if !used[key] {
			r.skip(key, "not one of the arrays of traces and labels that were read")
		}
	}
	if len(r.origins) > 1 {
		r.note("%d arrays of traces are joined; FILE.npz:KEY reads one of them", len(r.origins))
	}
	return nil
}

// readPair reads the traces in x with the labels in the twin of x's file.
func (r *reading) readPair(ctx context.Context, path string, x member) error {
	dir, name := filepath.Split(path)
	twins := labelNames(name)
	if len(twins) == 0 {
		return fmt.Errorf("%s: one array alone; give the file of traces, whose name has X_ or _data where its twin's has y_ or _labels", path)
	}
	found := slices.IndexFunc(twins, func(twin string) bool {
		_, err := os.Stat(filepath.Join(dir, twin))
		return err == nil
	})
	f, err := os.Open(filepath.Join(dir, twins[max(found, 0)]))
	if err != nil {
		return fmt.Errorf("%s: its labels are missing: %w", path, err)
	}
	defer f.Close()
	members, err := listMembers(f, r.Format)
	if err == nil && len(members) != 1 {
		err = fmt.Errorf("holds %d arrays, want one of labels", len(members))
	}
	if err != nil {
		return fmt.Errorf("%s: %w", f.Name(), err)
	}
	return r.readArrays(ctx, x, members[0])
}

// listMembers returns the arrays of an archive or a dict, or else the file's only one.
func listMembers(f *os.File, format Format) ([]member, error) {
	info, err := f.Stat()
	if err != nil {
		return nil, err
	}
	var members []member
	add := func(key string, decode func() (pickle.Value, error)) {
		where := strings.TrimSuffix(f.Name()+":"+key, ":")
		members = append(members, member{key: key, where: where, maxValues: info.Size() * zipfile.MaxExpansion, decode: decode})
	}
	if format == FormatNPZ {
		archive, err := zipfile.Open(f, info.Size())
		if err != nil {
			return nil, err
		}
		for _, entry := range archive.File {
			add(strings.TrimSuffix(entry.Name, ".npy"), decodeLater(entry))
		}
		return members, nil
	}

	var root pickle.Value
	if content := io.NewSectionReader(f, 0, info.Size()); format == FormatNPY {
		root, err = decodeNPY(npy.Section(content), info.Size())
	} else {
		root, err = pickle.Load(content)
	}
	if err != nil {
		return nil, err
	}
	fields, isDict := root.Fields()
	if !isDict {
		fields = []pickle.Field{{Value: root}}
	} else if len(fields) == 0 {
		return nil, errors.New("a dict without named arrays; want the keys X and y")
	}
	for _, field := range fields {
		add(field.Name, func() (pickle.Value, error) { return field.Value, nil })
	}
	return members, nil
}

func decodeLater(entry *zip.File) func() (pickle.Value, error) {
	return func() (pickle.Value, error) { return decodeNPY(entry.Open, int64(entry.UncompressedSize64)) }
}

func decodeNPY(open npy.Opener, size int64) (pickle.Value, error) {
	content, err := open()
	if err != nil {
		return pickle.Value{}, err
	}
	defer content.Close()
	header, offset, err := npy.ReadHeader(content)
	if err != nil {
		return pickle.Value{}, err
	}
	if header.DType.Kind != npy.Object {
		array, err := npy.NewArray(header, open, offset, size-offset)
		return pickle.FromArray(array), err
	}
	body, err := io.ReadAll(content)
	if err != nil {
		return pickle.Value{}, err
	}
	return pickle.Load(pickle.InMemory(body))
}

// readArrays adds the traces in x with the labels in y.
func (r *reading) readArrays(ctx context.Context, x, y member) error {
	rows, err := openTable(ctx, x)
	if err != nil {
		return fmt.Errorf("%s: %w", x.where, err)
	}
	labels, err := readLabels(ctx, y)
	if err != nil {
		return fmt.Errorf("%s: %w", y.where, err)
	}
	if rows.len != len(labels) {
		return fmt.Errorf("%s has %d traces, but %s has %d labels", x.where, rows.len, y.where, len(labels))
	}
	traces, err := r.readRows(rows)
	if err != nil {
		return fmt.Errorf("%s: %w", x.where, err)
	}
	blank := 0
	for i, t := range traces {
		switch t.Site = labels[i]; {
		case t.Site != "":
			r.set = append(r.set, t)
		case t.Len() == 0:
			blank++ // writers that allocate their arrays first leave such rows at the end
		default:
			return fmt.Errorf("%s: row %d has no label, but its trace has %d cells", y.where, i, t.Len())
		}
	}
	if blank > 0 {
		r.skip(fmt.Sprintf("%d rows of %s", blank, filepath.Base(x.where)), "no cells and no label")
	}
	return nil
}
