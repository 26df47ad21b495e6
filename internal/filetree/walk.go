package filetree

import (
	"context"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"strings"

	"golang.org/x/sync/errgroup"
)

const (
	maxDepth = 32
	maxFiles = 10_000_000
)

// Visitor says what a walk does. Its functions are called from several goroutines, in no fixed order.
type Visitor struct {
	// Visit is called for each regular file that is not hidden. An error ends the walk.
	Visit func(File) error
	// Skip is told of everything else.
	Skip func(name, reason string)
	// Descend, which only WalkFolder calls, says after the visits at the top whether the subfolders are wanted too.
	Descend func() bool
}

// walk runs visits on all cores.
type walk struct {
	Visitor
	ctx   context.Context
	group *errgroup.Group
	files int
}

// run calls list, and waits for the visits that it starts.
func (v Visitor) run(ctx context.Context, list func(*walk) error) error {
	w := &walk{Visitor: v}
	w.group, w.ctx = errgroup.WithContext(ctx)
	w.group.SetLimit(runtime.GOMAXPROCS(0))
	err := list(w)
	if cause := w.group.Wait(); cause != nil {
		return cause
	}
	return err
}

func (w *walk) start(f File) { w.group.Go(func() error { return w.Visit(f) }) }

// admits reports whether an entry is a file to visit. An error ends the walk.
func (w *walk) admits(name string, mode fs.FileMode) (bool, error) {
	w.files++
	switch {
	case w.ctx.Err() != nil:
		return false, w.ctx.Err()
	case w.files > maxFiles:
		return false, fmt.Errorf("it holds more than the limit of %d files", maxFiles)
	case strings.Count(name, "/") > maxDepth:
		return false, fmt.Errorf("its folders are nested deeper than the limit of %d", maxDepth)
	case Hidden(name):
		w.Skip(name, "hidden")
	case mode.IsRegular():
		return true, nil
	case !mode.IsDir():
		w.Skip(name, "not a regular file")
	}
	return false, nil
}

// Hidden reports whether a slash-separated name, or a folder in it, is one that file managers hide or add.
func Hidden(name string) bool {
	for part := range strings.SplitSeq(name, "/") {
		if strings.HasPrefix(part, ".") || part == "__MACOSX" {
			return true
		}
	}
	return false
}

// WalkFolder visits the files in and below root. It follows links, and enters no folder twice.
func WalkFolder(ctx context.Context, root string, v Visitor) error {
	var folders []string
	entered := make(map[string]bool)
	list := func(w *walk, name string) error {
		dir := filepath.Join(root, name)
		target, err := filepath.EvalSymlinks(dir)
		if err == nil {
			target, err = filepath.Abs(target)
		}
		if err != nil {
			return err
		}
		if entered[target] {
			v.Skip(name, "a link to a folder that is read already")
			return nil
		}
		entered[target] = true
		below, err := w.listFolder(root, name)
		folders = append(folders, below...)
		return err
	}
	if err := v.run(ctx, func(w *walk) error { return list(w, ".") }); err != nil {
		return err
	}
	if !v.Descend() {
		for _, name := range folders {
			v.Skip(name, SkippedFolder)
		}
		return nil
	}
	return v.run(ctx, func(w *walk) error {
		for i := 0; i < len(folders); i++ { //nolint:intrange // the list grows
			if err := list(w, folders[i]); err != nil {
				return err
			}
		}
		return nil
	})
}

// SkippedFolder is the reason that Skip is given for a folder that is not entered.
const SkippedFolder = "a folder; give its own path to read it"

// listFolder starts the visits of one folder's files, and returns its subfolders.
func (w *walk) listFolder(root, dir string) (folders []string, err error) {
	entries, err := os.ReadDir(filepath.Join(root, dir))
	if err != nil {
		return nil, err
	}
	for _, entry := range entries {
		name, mode := path.Join(dir, entry.Name()), entry.Type()
		full := filepath.Join(root, name)
		if mode == fs.ModeSymlink && !Hidden(name) {
			target, err := os.Stat(full)
			if err != nil {
				return nil, err
			}
			mode = target.Mode()
		}
		switch ok, err := w.admits(name, mode); {
		case err != nil:
			return nil, fmt.Errorf("%s: %w", root, err)
		case ok:
			w.start(onDisk(full, name))
		case mode.IsDir() && !Hidden(name):
			folders = append(folders, name)
		}
	}
	return folders, nil
}
