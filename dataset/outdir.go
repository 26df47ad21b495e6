package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/frugal-wf/frugal/internal/atomicfile"
	"github.com/frugal-wf/frugal/internal/filetree"
)

// ErrNotEmpty is the error for an output folder of traces that would be replaced without being asked for.
var ErrNotEmpty = errors.New("the folder is not empty")

// CheckOutputDir reports why WriteCellText would refuse dir, so that a caller can find out before long work.
// The folder may be missing or empty. With replace, it may hold cell text or folders of Maybenot logs, but nothing else.
func CheckOutputDir(dir string, replace bool) error {
	if dir == "" {
		return errors.New("no output folder was given")
	}
	return cannotWrite(dir, checkOutputDir(dir, replace))
}

func cannotWrite(dir string, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cannot write traces to %s: %w", dir, err)
}

func checkOutputDir(dir string, replace bool) error {
	target, err := resolve(dir)
	if err != nil {
		return err
	}
	if here, err := resolve("."); err == nil && here == target {
		// The user's shell would be left in a folder that no longer exists.
		return errors.New("it is the working folder; name a folder inside it")
	}
	entries, err := os.ReadDir(target)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if len(entries) > 0 && !replace {
		return ErrNotEmpty
	}
	for _, entry := range entries {
		if !isTraceFile(target, entry) && !isSiteFolder(target, entry) {
			return fmt.Errorf("it holds %s, which is not a trace file and is never replaced", entry.Name())
		}
	}
	if err := atomicfile.CheckNotReadOnly(target); err != nil {
		return err
	}
	return atomicfile.CheckFolder(filepath.Dir(target))
}

// HasCellText reports whether dir itself holds a file of cell text, in which case Load does not enter its subfolders.
func HasCellText(dir string) bool {
	entries, _ := os.ReadDir(dir)
	return slices.ContainsFunc(entries, func(entry fs.DirEntry) bool {
		info, err := entry.Info()
		return err == nil && info.Size() > 0 && isTraceFile(dir, entry)
	})
}

// isTraceFile looks at the content too, since "notes-1.txt" is named like a trace.
func isTraceFile(dir string, entry fs.DirEntry) bool {
	if _, named := siteOfFile(entry.Name()); !named || !entry.Type().IsRegular() {
		return false
	}
	return startsAs(parseCellText, filepath.Join(dir, entry.Name()))
}

// isSiteFolder reports whether an entry is a folder of nothing but Maybenot logs.
func isSiteFolder(dir string, entry fs.DirEntry) bool {
	logs, err := os.ReadDir(filepath.Join(dir, entry.Name()))
	return err == nil && entry.IsDir() && len(logs) > 0 && !slices.ContainsFunc(logs, func(log fs.DirEntry) bool {
		return !log.Type().IsRegular() || filepath.Ext(log.Name()) != ".log" || !startsAs(parseMaybenot, filepath.Join(dir, entry.Name(), log.Name()))
	})
}

// startsAs reports whether a file is empty, or its first lines hold cells.
func startsAs(parse func(io.Reader) (parsed, error), path string) bool {
	c, err := filetree.OnDisk(path).Open()
	if err != nil {
		return false
	}
	defer c.Close()
	head := c.Head
	if end := bytes.LastIndexAny(head, "\r\n"); len(head) == filetree.HeadBytes && end > 0 {
		head = head[:end]
	}
	p, err := parse(bytes.NewReader(head))
	return err == nil && (p.traces[0].Len() > 0 || len(head) == 0)
}

// buildFolder has fill write into a folder beside dir, and then puts that folder in dir's place.
func buildFolder(dir string, replace bool, fill func(staged string) error) error {
	if err := CheckOutputDir(dir, replace); err != nil {
		return err
	}
	return cannotWrite(dir, atomicfile.Replace([]string{filepath.Clean(dir)}, func(staged []string) error {
		if err := os.Mkdir(staged[0], 0o777); err != nil {
			return err
		}
		if err := fill(staged[0]); err != nil {
			return err
		}
		return checkOutputDir(dir, replace) // files may have arrived meanwhile
	}))
}
