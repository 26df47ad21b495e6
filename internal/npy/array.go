// Package npy reads NumPy arrays row by row, without holding them in memory, and writes them.
package npy

import (
	"fmt"
	"io"
	"math"
	"slices"
)

// Header describes an array.
type Header struct {
	DType DType
	Shape []int
	// Fortran is true when the first index varies fastest in the data.
	Fortran bool
}

// Opener returns a reader at the start of some data, as often as it is called.
type Opener func() (io.ReadCloser, error)

// Section returns an Opener for the bytes of s.
func Section(s *io.SectionReader) Opener {
	return func() (io.ReadCloser, error) { return io.NopCloser(io.NewSectionReader(s, 0, s.Size())), nil }
}

// Array is an array of numbers or strings whose data stays at its source until it is read.
type Array struct {
	Header
	open   Opener
	offset int64 // of the data in what open returns
	count  int
}

// Count returns the number of elements in a shape. It reports false for a negative size, and for a product
// that exceeds limit even with its zero sizes left out, since callers loop over single dimensions.
func Count(shape []int, limit int) (int, bool) {
	count := 1
	for _, size := range shape {
		if size < 0 || size > limit/count {
			return 0, false
		}
		count *= max(size, 1)
	}
	if slices.Contains(shape, 0) {
		return 0, true
	}
	return count, true
}

// NewArray returns the array whose data is the size bytes that start at offset. The header must account for all of them.
func NewArray(h Header, open Opener, offset, size int64) (*Array, error) {
	if h.DType.Kind == Object || h.DType.Size == 0 {
		return nil, fmt.Errorf("dtype %c%d has no fixed layout", h.DType.Kind, h.DType.Size)
	}
	count, ok := Count(h.Shape, math.MaxInt/h.DType.Size)
	if !ok {
		return nil, fmt.Errorf("the shape %v is impossible in %d bytes", h.Shape, size)
	}
	if declared := int64(count) * int64(h.DType.Size); declared != size {
		return nil, fmt.Errorf("truncated or damaged: the shape %v declares %d bytes of data, but there are %d", h.Shape, declared, size)
	}
	return &Array{Header: h, open: open, offset: offset, count: count}, nil
}

// Len returns the size of the first dimension, or 1 for a single value.
func (a *Array) Len() int {
	if len(a.Shape) == 0 {
		return 1
	}
	return a.Shape[0]
}

// Count returns the number of elements.
func (a *Array) Count() int { return a.count }

// ReadAll returns the data as it is stored.
func (a *Array) ReadAll() ([]byte, error) {
	var all []byte
	err := a.scan(1, a.count*a.DType.Size, func(_ int, raw []byte) error {
		all = raw
		return nil
	})
	return all, err
}

// Rows calls visit with the elements under each value of the first index. The bytes are valid only during the call.
func (a *Array) Rows(visit func(raw []byte) error) error {
	if a.Len() == 0 {
		return nil
	}
	width := a.count / a.Len()
	if a.Fortran && width > 1 {
		return a.transposedRows(width, visit)
	}
	return a.scan(a.Len(), width*a.DType.Size, func(_ int, row []byte) error { return visit(row) })
}

// transposedRows gathers rows from data that is stored by column. The source cannot seek, so it is read once per byte
// of an element, for that share of the rows. Memory is then one byte per element, whatever the type.
func (a *Array) transposedRows(width int, visit func(raw []byte) error) error {
	size, rows := a.DType.Size, a.Len()
	rowBytes, perPass := width*size, (rows+size-1)/size
	block := make([]byte, perPass*rowBytes)
	for first := 0; first < rows; first += perPass {
		n := min(perPass, rows-first)
		err := a.scan(width, rows*size, func(j int, column []byte) error {
			for i := range n {
				copy(block[i*rowBytes+j*size:][:size], column[(first+i)*size:])
			}
			return nil
		})
		if err != nil {
			return err
		}
		for row := range slices.Chunk(block[:n*rowBytes], rowBytes) {
			if err := visit(row); err != nil {
				return err
			}
		}
	}
	return nil
}
