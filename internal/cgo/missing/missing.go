//go:build !cgo

// Package missing explains a build without cgo, which Go makes unasked if it finds no C compiler.
// GoTorch's own errors then say only that Tensor is undefined.
package missing

const _ int = "frugal needs cgo: install gcc and g++, and leave CGO_ENABLED unset"
