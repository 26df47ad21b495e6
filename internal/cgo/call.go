package cgo

// #include <stdlib.h>
// #include "forward.h"
import "C"

import (
	"fmt"
	"math"
	"runtime"
	"strings"
	"sync"
	"unsafe"

	"github.com/wangkuiyi/gotorch"
)

// argument mirrors Argument in shim.cc.
type argument struct {
	kind  argumentKind
	value uint64
}

type argumentKind int64

const (
	kindNone argumentKind = iota
	kindDefault
	kindTensor
	kindInt
	kindFloat
	kindBool
	kindDevice
	kindInts
	kindTensors
)

// byDefault, as an argument, asks for the operator's default.
type byDefault struct{}

// operators caches the dispatcher's entries by name.
var operators sync.Map

// findOperator looks up an ATen operator by "name" or "name.overload", as PyTorch's torch.ops.aten lists them.
func findOperator(name string) unsafe.Pointer {
	if op, found := operators.Load(name); found {
		return op.(unsafe.Pointer)
	}
	base, overload, _ := strings.Cut(name, ".")
	cBase, cOverload := C.CString("aten::"+base), C.CString(overload)
	defer C.free(unsafe.Pointer(cBase))
	defer C.free(unsafe.Pointer(cOverload))
	var op unsafe.Pointer
	checkC(name, C.Frugal_FindOperator(cBase, cOverload, &op))
	operators.Store(name, op)
	return op
}

// call runs an operator and returns its first result.
func (s *Scope) call(name string, arguments ...any) Tensor {
	var result [1]C.Tensor
	invoke(name, arguments, result[:])
	return s.adopt(result[0])
}

// callMany runs an operator and returns its first count results.
func (s *Scope) callMany(count int, name string, arguments ...any) []Tensor {
	results := make([]C.Tensor, count)
	invoke(name, arguments, results)
	return s.adoptAll(results)
}

func (s *Scope) adoptAll(handles []C.Tensor) []Tensor {
	tensors := make([]Tensor, len(handles))
	for i, handle := range handles {
		tensors[i] = s.adopt(handle)
	}
	return tensors
}

// do runs an operator for its effect on its arguments.
func (s *Scope) do(name string, arguments ...any) { invoke(name, arguments, nil) }

func invoke(name string, arguments []any, results []C.Tensor) {
	encoded := make([]argument, 0, 2*len(arguments))
	for _, value := range arguments {
		encoded = encode(encoded, value)
	}
	checkC(name, C.Frugal_Call(findOperator(name), unsafe.Pointer(unsafe.SliceData(encoded)), C.int64_t(len(encoded)),
		unsafe.SliceData(results), C.int64_t(len(results))))
	runtime.KeepAlive(arguments)
}

func encode(list []argument, value any) []argument {
	switch v := value.(type) {
	case nil:
		return append(list, argument{kind: kindNone})
	case byDefault:
		return append(list, argument{kind: kindDefault})
	case Tensor:
		if !v.Present() {
			return encode(list, nil)
		}
		return append(list, argument{kindTensor, uint64(uintptr(v.handle()))})
	case int:
		return append(list, argument{kindInt, uint64(v)})
	case DType:
		return encode(list, int(v))
	case float64:
		return append(list, argument{kindFloat, math.Float64bits(v)})
	case bool:
		if v {
			return append(list, argument{kindBool, 1})
		}
		return append(list, argument{kindBool, 0})
	case gotorch.Device:
		return append(list, argument{kindDevice, uint64(uintptr(v.T))})
	case []int:
		list = append(list, argument{kindInts, uint64(len(v))})
		for _, element := range v {
			list = append(list, argument{kindInt, uint64(element)})
		}
		return list
	case []Tensor:
		list = append(list, argument{kindTensors, uint64(len(v))})
		for _, element := range v {
			list = append(list, argument{kindTensor, uint64(uintptr(element.handle()))})
		}
		return list
	}
	panic(failure{fmt.Errorf("libtorch takes no argument of type %T", value)})
}
