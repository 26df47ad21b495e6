//go:build !cgo

package cgo

import _ "github.com/frugal-wf/frugal/internal/cgo/missing" // fails with the cause
