// Package shim holds the C++ source that set-up compiles against the user's libtorch.
package shim

import _ "embed"

// Source is compiled together with GoTorch's own wrapper into one shared object.
//
//go:embed src/shim.cc
var Source string
