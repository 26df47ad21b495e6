// Package atomicfile writes files and folders that appear whole or not at all.
package atomicfile

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// Write creates the file at path, and any missing parent folders, from what write produces.
// The writer is buffered. If anything fails, what was at path stays as it was.
//
// Unless replace is set, an existing file is an error that wraps [fs.ErrExist], even if it appears while write runs.
func Write(path string, replace bool, write func(io.Writer) error) error {
	return writeWithMode(path, replace, 0o666, write)
}

// CreatePrivate is [Write] for a new file that only its owner can read, from its first byte on.
func CreatePrivate(path string, write func(io.Writer) error) error {
	return writeWithMode(path, false, 0o600, write)
}

func writeWithMode(path string, replace bool, mode fs.FileMode, write func(io.Writer) error) error {
	target, err := resolve(path, replace)
	if err == nil {
		err = writeAndPublish(target, replace, mode, write)
	}
	return describe(path, err)
}

// Check returns the error that [Write] would return for path as things stand, so that a caller can refuse before long work.
// It leaves nothing behind.
func Check(path string, replace bool) error {
	target, err := resolve(path, replace)
	if err == nil {
		err = CheckFolder(filepath.Dir(target))
	}
	return describe(path, err)
}

// Remove removes the file at path, and whatever a killed writer of it left behind.
func Remove(path string) error {
	_, release, err := stage(path)
	if err != nil {
		return err
	}
	defer release()
	return os.Remove(path)
}

func describe(path string, err error) error {
	switch {
	case err == nil:
		return nil
	case path == "":
		return err
	default:
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
}

// resolve returns the file that writing to path would create or replace. Like os.WriteFile, it follows a link.
func resolve(path string, replace bool) (string, error) {
	if path == "" {
		return "", errors.New("the output path is empty")
	}
	if os.IsPathSeparator(path[len(path)-1]) {
		return "", errors.New("it names a folder, and a file is needed")
	}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if _, err := os.Lstat(path); err == nil && !replace {
			return "", fs.ErrExist // a dangling link
		}
		return path, nil
	case errors.Is(err, syscall.ENOTDIR):
		return "", errors.New("one of its parents is a file, not a folder")
	case err != nil:
		return "", cause(err)
	case info.IsDir():
		return "", errors.New("it is a folder")
	case !info.Mode().IsRegular():
		// Renaming over a device or a pipe would destroy it.
		return "", errors.New("it is not a regular file")
	case !replace:
		return "", fs.ErrExist
	}
	if err := CheckNotReadOnly(path); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// CheckNotReadOnly refuses a file or a folder that its owner has protected. Renaming over it would pay that no heed.
func CheckNotReadOnly(path string) error {
	if info, err := os.Stat(path); err == nil && info.Mode()&0o200 == 0 {
		return errors.New("it is read-only")
	}
	return nil
}

func createNew(path string, mode fs.FileMode) (*os.File, error) {
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
}

func writeAndPublish(target string, replace bool, mode fs.FileMode, write func(io.Writer) error) error {
	folder, release, err := stage(target)
	if err != nil {
		return err
	}
	defer release()
	temp, err := createNew(uniqueName(folder), mode)
	if err != nil {
		return cause(err)
	}
	defer temp.Close()
	if _, err := inheritMode(temp.Name(), target); err != nil {
		return err
	}

	buffered := bufio.NewWriterSize(temp, 64<<10)
	if err := write(buffered); err != nil {
		return cause(err)
	}
	for _, finish := range []func() error{buffered.Flush, temp.Sync, temp.Close} {
		if err := finish(); err != nil {
			return cause(err)
		}
	}
	if replace {
		err = os.Rename(temp.Name(), target)
	} else {
		err = publishNew(temp.Name(), target)
	}
	if err != nil {
		return cause(err)
	}
	syncFolder(filepath.Dir(target))
	return nil
}

// publishNew gives temp the name target unless that is taken. A hard link checks and names in one step.
func publishNew(temp, target string) error {
	err := os.Link(temp, target)
	if err == nil || errors.Is(err, fs.ErrExist) {
		return err
	}
	// FAT and some network file systems have no hard links: claim the name, then move onto it.
	claim, err := createNew(target, 0o600)
	if err != nil {
		return err
	}
	if err := errors.Join(claim.Close(), os.Rename(temp, target)); err != nil {
		_ = os.Remove(target)
		return err
	}
	return nil
}

// syncFolder makes the new name survive a power cut. Some file systems refuse; the file is whole either way.
func syncFolder(dir string) {
	if folder, err := os.Open(dir); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}

// cause drops the system call and the temporary name, which mean nothing to the user.
func cause(err error) error {
	if errno, ok := errors.AsType[syscall.Errno](err); ok {
		return errno
	}
	return err
}
