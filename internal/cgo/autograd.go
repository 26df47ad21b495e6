package cgo

// #include "forward.h"
import "C"

import (
	"runtime"
	runtimecgo "runtime/cgo"
	"unsafe"
)

// recording is the state of one call to Differentiate.
type recording struct {
	rules []runtimecgo.Handle
	err   error // from a rule, which cannot unwind through libtorch's frames
}

// rule is a backward pass written in Go.
type rule struct {
	scope     *Scope
	recording *recording
	inputs    int
	backward  func(outputGrad Tensor) []Tensor
}

// Differentiate returns the scalar that forward computes, and its gradient with respect to each of the given tensors.
func (s *Scope) Differentiate(forward func() Tensor, against []Tensor) (loss Tensor, grads []Tensor) {
	record := &recording{}
	defer func() {
		for _, handle := range record.rules {
			handle.Delete()
		}
	}()
	loss = s.withRecording(record, forward)
	results := make([]C.Tensor, len(against))
	message := C.Frugal_Gradients(loss.handle(), handles(against), C.int64_t(len(against)), unsafe.SliceData(results))
	runtime.KeepAlive(against)
	if record.err != nil {
		C.FreeString(message)
		s.Check(record.err)
	}
	checkC("backward", message)
	return loss, s.adoptAll(results)
}

func (s *Scope) withRecording(record *recording, work func() Tensor) Tensor {
	set := func(r *recording) {
		s.recording = r
		C.Frugal_SetGradMode(r != nil)
	}
	defer set(s.recording)
	set(record)
	return work()
}

// Recording reports whether gradients will be taken of what is computed now.
func (s *Scope) Recording() bool { return s.recording != nil }

// Custom returns forward's result as one step of the graph, whose gradient is backward's: given the result's gradient,
// that returns one for each input, or an absent one.
// The tensors that backward uses must not be freed before Differentiate returns.
func (s *Scope) Custom(inputs []Tensor, forward func() Tensor, backward func(outputGrad Tensor) []Tensor) Tensor {
	if s.recording == nil {
		return forward()
	}
	output := s.withRecording(nil, forward)
	id := runtimecgo.NewHandle(rule{s, s.recording, len(inputs), backward})
	s.recording.rules = append(s.recording.rules, id)
	var result C.Tensor
	checkC("custom", C.Frugal_Attach(output.handle(), handles(inputs), C.int64_t(len(inputs)), C.frugalBackward,
		C.uintptr_t(id), &result))
	runtime.KeepAlive(inputs)
	return s.adopt(result)
}

// frugalBackward runs a rule.
//
//export frugalBackward
func frugalBackward(id C.uintptr_t, outputGrad C.Tensor, inputGrads *C.Tensor) C.int {
	r := runtimecgo.Handle(id).Value().(rule)
	defer r.scope.release(len(r.scope.tensors))
	err := r.scope.catch(func() {
		results := unsafe.Slice(inputGrads, r.inputs)
		for i, grad := range r.backward(wrap(outputGrad)) {
			if grad.Present() {
				results[i] = alias(grad, false)
			}
		}
	})
	if err != nil {
		r.recording.err = err
		return 1
	}
	return 0
}

func handles(tensors []Tensor) *C.Tensor {
	list := make([]C.Tensor, len(tensors))
	for i, t := range tensors {
		list[i] = t.handle()
	}
	return unsafe.SliceData(list)
}
