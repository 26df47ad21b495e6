package atomicfile

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
)

// stage makes a hidden folder beside target to build it in, and any missing parents. Release removes that folder.
// Its name follows from the target's, so each writer clears away what a killed one left, without searching for it.
func stage(target string) (folder string, release func(), err error) {
	parent := filepath.Dir(target)
	if err := os.MkdirAll(parent, 0o777); err != nil {
		return "", nil, cause(err)
	}
	digest := sha256.Sum256([]byte(filepath.Base(target)))
	prefix := filepath.Join(parent, fmt.Sprintf(".frugal-%x", digest[:8]))
	unlock, alone := tryLock(prefix + ".lock")
	if folder = prefix + ".tmp"; !alone || os.RemoveAll(folder) != nil {
		folder = uniqueName(parent)
	}
	if err := os.Mkdir(folder, 0o777); err != nil {
		unlock()
		return "", nil, notWritable(parent, err)
	}
	return folder, func() {
		_ = os.RemoveAll(folder)
		unlock()
	}, nil
}

func uniqueName(parent string) string { return filepath.Join(parent, ".frugal-"+rand.Text()+".tmp") }

func notWritable(dir string, err error) error {
	return fmt.Errorf("folder %s is not writable: %w", dir, cause(err))
}

// CheckFolder reports whether files can be made in dir or, if that is missing, in the nearest folder above it.
// Trying is the only test that also sees read-only mounts and access lists.
func CheckFolder(dir string) error {
	for {
		probe := uniqueName(dir)
		err := os.Mkdir(probe, 0o700)
		if err == nil {
			return os.Remove(probe)
		}
		if _, statErr := os.Lstat(dir); statErr == nil || dir == filepath.Dir(dir) {
			return notWritable(dir, err)
		}
		dir = filepath.Dir(dir)
	}
}
