package cgo

// #include "forward.h"
import "C"

import (
	"fmt"
	"runtime"
	"runtime/debug"
	"slices"
	"unsafe"

	"github.com/wangkuiyi/gotorch"
)

// Scope owns the tensors made through it. It is valid only inside the function that it was passed to.
type Scope struct {
	Engine
	tensors   []Tensor
	recording *recording
}

// failure carries an error from the operation that met it up to Run.
type failure struct{ error }

// Check abandons the scope if err is not nil; Run then returns err.
func (s *Scope) Check(err error) {
	if err != nil {
		panic(failure{err})
	}
}

func (s *Scope) catch(work func()) (err error) {
	defer func() {
		switch cause := recover().(type) {
		case nil:
		case failure:
			err = cause.error
		default: // on a worker's goroutine, no caller could recover it
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	work()
	return nil
}

// checkC abandons the scope if message holds a C++ exception.
func checkC(operation string, message *C.char) {
	if message != nil {
		defer C.FreeString(message)
		panic(failure{fmt.Errorf("libtorch: %s: %s", operation, C.GoString(message))})
	}
}

func prepareThread(team int) {
	checkC("threads", C.Frugal_SetThreads(C.int32_t(team)))
	C.Frugal_SetGradMode(false)
}

// adopt makes the scope the owner of a new handle.
func (s *Scope) adopt(handle C.Tensor) Tensor {
	t := wrap(handle)
	s.tensors = append(s.tensors, t)
	return t
}

func wrap(handle C.Tensor) Tensor {
	if handle == nil {
		return Tensor{}
	}
	return Tensor{gotorch.Tensor{T: new(unsafe.Pointer(handle))}}
}

// release frees the tensors made since the scope held mark of them.
func (s *Scope) release(mark int) {
	for _, t := range s.tensors[mark:] {
		t.close()
	}
	s.tensors = s.tensors[:mark]
}

// Temporary frees the tensors that work makes as soon as it returns.
func (s *Scope) Temporary(work func()) {
	defer s.release(len(s.tensors))
	work()
}

// Only frees the tensors that work makes, except the one that it returns.
func (s *Scope) Only(work func() Tensor) Tensor {
	return s.Chain(1, func(int) Tensor { return work() })
}

// Chain runs steps 0 to count − 1, each of which needs only the result of the one before, and frees all else as it goes.
func (s *Scope) Chain(count int, step func(i int) Tensor) (result Tensor) {
	mark := len(s.tensors)
	for i := range count {
		result = step(i)
		keep := mark
		if at := slices.Index(s.tensors[mark:], result); at >= 0 {
			s.tensors[mark+at], s.tensors[mark] = s.tensors[mark], result
			keep++
		}
		s.release(keep)
	}
	return result
}

// Keep returns a tensor with t's memory that outlives the scope, until Free or the garbage collector ends it.
func (s *Scope) Keep(t Tensor) Tensor { return keep(t, false) }

// KeepTrainable is Keep for a tensor that gradients are taken against.
func (s *Scope) KeepTrainable(t Tensor) Tensor { return keep(t, true) }

func keep(t Tensor, trainable bool) Tensor {
	kept := wrap(alias(t, trainable))
	gotorch.SetTensorFinalizer(kept.inner.T)
	return kept
}

func alias(t Tensor, trainable bool) (handle C.Tensor) {
	checkC("detach", C.Frugal_Alias(t.handle(), C.bool(trainable), &handle))
	runtime.KeepAlive(t)
	return handle
}
