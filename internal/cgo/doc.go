// Package cgo is the module's only C boundary: libtorch, through GoTorch and a thin shim.
//
// Nothing links against libtorch. GoTorch's link flags are met by the empty archives in this folder, its C functions
// by forwarders, and [NewEngine] points those at the shared object that set-up compiled. A program therefore builds
// with plain `go build`, and finds the CPU or CUDA library when it runs.
//
// All work happens inside [Engine.Run], on a [Scope]. Tensors made there are freed when it ends, unless kept.
// An operation that fails abandons the scope, and Run returns the error, so arithmetic needs no error checks.
// Gradients are recorded only inside [Scope.Differentiate]. Methods that end in "InPlace" change their first
// argument; the others return a new tensor, which may share memory with an argument, as in PyTorch.
package cgo

//go:generate go run ./gen
