package dataset

import (
	"bytes"
	"unsafe"
)

// Direction says which way a cell travels, seen from the client.
type Direction int8

// The two directions. Their values are the ones that networks and files use.
const (
	Incoming Direction = -1
	Outgoing Direction = +1
)

// Unmonitored is the Site of every trace that belongs to no monitored site.
const Unmonitored = "unmonitored"

// Trace is one page load: its cells, in the order that an observer saw them.
// Functions in this module never change a trace that they are given, so traces may share their slices.
type Trace struct {
	// Name tells the trace from the others in its set. Random draws for a trace depend on it.
	Name string
	// Site is the label. Labels are always matched by name, never by position.
	Site string
	// Directions has one entry per cell.
	Directions []Direction
	// Times holds seconds, one entry per cell, or is nil when the source has no times.
	Times []float64
	// Dummy marks the cells that a defence added, or is nil when none is marked.
	Dummy []bool
}

// Len returns the number of cells, dummies included.
func (t Trace) Len() int { return len(t.Directions) }

func (t Trace) outgoing() int { return bytes.Count(asBytes(t.Directions), []byte{byte(Outgoing)}) }

// asBytes lets the standard library's vectorised routines count, hash and copy cells.
func asBytes[T Direction | float64](values []T) []byte {
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(values))), len(values)*int(unsafe.Sizeof(T(0))))
}

// Observed returns the trace as an eavesdropper has it: without the dummy marks.
func (t Trace) Observed() Trace {
	t.Dummy = nil
	return t
}

// MinCells is the length below which a page load counts as failed, the usual threshold in the field.
const MinCells = 50

// Failed reports whether the load has fewer than MinCells cells. Failed loads are valid input everywhere.
func (t Trace) Failed() bool { return t.Len() < MinCells }
