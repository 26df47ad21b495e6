package atomicfile

import (
	"os"

	"github.com/gofrs/flock"
)

// NewLock returns a lock, not yet taken, that ends with its process. Other users and machines can share it: its file
// has ordinary permissions, and is opened for writing, without which NFS locks nothing.
func NewLock(path string) *flock.Flock {
	return flock.New(path, flock.SetPermissions(0o666), flock.SetFlag(os.O_CREATE|os.O_RDWR))
}

// tryLock takes a lock whose file unlock removes. Unlock may be called even if it failed.
func tryLock(path string) (unlock func(), locked bool) {
	lock := NewLock(path)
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
