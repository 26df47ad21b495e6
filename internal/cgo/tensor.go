package cgo

// #include "forward.h"
import "C"

import (
	"errors"
	"fmt"
	"reflect"
	"runtime"
	"unsafe"

	"github.com/wangkuiyi/gotorch"

	"github.com/frugal-wf/frugal/internal/numeric"
)

// Tensor is a handle to a libtorch tensor. The zero value stands for an absent one, such as a missing bias.
type Tensor struct{ inner gotorch.Tensor }

// DType is the type of a tensor's elements.
type DType int8

// The floating-point types.
const (
	Float32  = DType(gotorch.Float)
	Float64  = DType(gotorch.Double)
	BFloat16 = DType(gotorch.BFloat16)
)

// Element is a Go type that tensors are made from and read into.
type Element interface {
	~bool | ~int8 | ~int32 | ~int64 | ~float32 | ~float64
}

var dtypes = map[reflect.Kind]int8{
	reflect.Bool: gotorch.Bool, reflect.Int8: gotorch.Char, reflect.Int32: gotorch.Int, reflect.Int64: gotorch.Long,
	reflect.Float32: gotorch.Float, reflect.Float64: gotorch.Double,
}

func dtypeOf[E Element]() C.int8_t { return C.int8_t(dtypes[reflect.TypeFor[E]().Kind()]) }

// Present reports whether t is not the zero value.
func (t Tensor) Present() bool { return t.inner.T != nil }

// live returns GoTorch's view of t, which must not have been freed.
func (t Tensor) live() gotorch.Tensor {
	if !t.Present() || *t.inner.T == nil {
		panic(failure{errors.New("use of a tensor that is absent or freed")})
	}
	return t.inner
}

func (t Tensor) handle() C.Tensor { return C.Tensor(*t.live().T) }

func (t Tensor) close() {
	if t.Present() && *t.inner.T != nil {
		C.Tensor_Close(t.handle())
		*t.inner.T = nil
	}
}

// Free releases a tensor now, not when its scope or the garbage collector would.
// Freeing twice, or freeing the zero value, does nothing.
func (t Tensor) Free() {
	if t.Present() {
		runtime.SetFinalizer(t.inner.T, nil)
		t.close()
	}
}

// Shape returns the size of each dimension.
func (t Tensor) Shape() []int {
	defer runtime.KeepAlive(t)
	return numeric.Convert[int](t.live().Shape())
}

// DType returns the type of the elements.
func (t Tensor) DType() DType {
	defer runtime.KeepAlive(t)
	return DType(t.live().Dtype())
}

// Count returns the number of elements in a tensor of the given shape.
func Count(shape []int) int {
	count := 1
	for _, size := range shape {
		count *= size
	}
	return count
}

// From copies data to a tensor on the scope's device. With no shape, the tensor is a vector.
func From[E Element](s *Scope, data []E, shape ...int) Tensor {
	if len(shape) == 0 {
		shape = []int{len(data)}
	}
	if Count(shape) != len(data) {
		s.Check(fmt.Errorf("%d values do not fill shape %v", len(data), shape))
	}
	sizes := numeric.Convert[int64](shape)
	var handle C.Tensor
	checkC("from", C.Tensor_FromBlob(unsafe.Pointer(unsafe.SliceData(data)), dtypeOf[E](),
		(*C.int64_t)(&sizes[0]), C.int64_t(len(sizes)), &handle))
	if !s.OnGPU() {
		return s.adopt(handle)
	}
	// From pinned memory, the copy takes its turn on the GPU while the processor goes on.
	const nonBlocking = true
	return s.Only(func() Tensor {
		return s.call("to.device", s.call("pin_memory", s.adopt(handle)), s.device, DType(dtypeOf[E]()), nonBlocking)
	})
}

// Indices copies labels or row numbers to a vector of int64.
func (s *Scope) Indices(values []int) Tensor { return From(s, numeric.Convert[int64](values)) }

// Read copies t's elements out in row-major order, converting them to E.
func Read[E Element](t Tensor) []E {
	data := make([]E, Count(t.Shape()))
	ReadInto(data, t)
	return data
}

// ReadFinite is Read for a network's outputs. A NaN would pass for an answer, so it abandons the scope.
func (s *Scope) ReadFinite(t Tensor) []float32 {
	values := Read[float32](t)
	if !numeric.Finite(values...) {
		s.Check(errors.New("the network's outputs are not finite: its weights are damaged, or its training diverged"))
	}
	return values
}

// ReadInto is Read into a slice of exactly t's size.
func ReadInto[E Element](data []E, t Tensor) {
	checkC("read", C.Frugal_Read(t.handle(), unsafe.Pointer(unsafe.SliceData(data)), dtypeOf[E](), C.int64_t(len(data))))
	runtime.KeepAlive(t)
}

// Item returns the only element of t.
func (t Tensor) Item() float64 {
	var value [1]float64
	ReadInto(value[:], t)
	return value[0]
}
