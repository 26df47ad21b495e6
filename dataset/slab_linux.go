package dataset

import "golang.org/x/sys/unix"

// prepare only advises the kernel, so its errors do not matter.
func prepare(block []byte) {
	_ = unix.Madvise(block, unix.MADV_HUGEPAGE)
	go func() { _ = unix.Madvise(block, unix.MADV_POPULATE_WRITE) }()
}
