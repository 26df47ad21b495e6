package atomicfile

import (
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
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

// tryLock takes a lock that ends with its process, and whose file unlock removes. Unlock may be called even if it failed.
func tryLock(path string) (unlock func(), locked bool) {
	lock := flock.New(path, flock.SetPermissions(0o666), flock.SetFlag(os.O_CREATE|os.O_RDWR)) // NFS locks only what is open for writing
	locked, err := lock.TryLock()
	if err != nil {
		_ = os.Remove(path) // the file system has no locks
	}
	if !locked {
		return func() {}, false
	}
	// The last holder may have removed the file between its opening here and its locking.
	held, _ := lock.Stat()
	if named, _ := os.Stat(path); !os.SameFile(held, named) {
		return func() { _ = lock.Close() }, false
	}
	return func() {
		_ = os.Remove(path)
		_ = lock.Close()
	}, true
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
