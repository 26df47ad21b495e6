package cgo

// #cgo LDFLAGS: -L${SRCDIR} -ldl
// #include <stdlib.h>
// #include "forward.h"
import "C"

import (
	"fmt"
	"runtime"
	"sync"
	"unsafe"

	"github.com/frugal-wf/frugal/internal/libtorch"
)

var library struct {
	sync.Mutex
	loaded bool
}

// load opens libtorch. A failure is not remembered, so a process may set up and try again.
func load() error {
	library.Lock()
	defer library.Unlock()
	if library.loaded {
		return nil
	}
	path, err := libtorch.Locate()
	if err != nil {
		return err
	}
	cPath := C.CString(path)
	defer C.free(unsafe.Pointer(cPath))
	runtime.LockOSThread() // the loader's message belongs to the thread
	defer runtime.UnlockOSThread()
	if message := C.frugal_load(cPath); message != nil {
		return fmt.Errorf("cannot load %s: %s; delete that file and run `frugal setup`", path, C.GoString(message))
	}
	library.loaded = true
	return nil
}
