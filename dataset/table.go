package dataset

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/frugal-wf/frugal/internal/npy"
	"github.com/frugal-wf/frugal/internal/pickle"
)

// table is rows of numbers, however a file stores them: as a matrix, or as a list of arrays or of lists.
type table struct {
	len int
	// each visits the rows in order, without their trailing zeros. A row is valid only during the call.
	each func(visit func(row []float64) error) error
}

func openTable(ctx context.Context, m member) (table, error) {
	value, err := m.decode()
	if err != nil {
		return table{}, err
	}
	return newTable(ctx, value, m.maxValues)
}

func newTable(ctx context.Context, value pickle.Value, maxValues int64) (table, error) {
	var rows table
	if array, ok := value.Array(); ok {
		if len(array.Shape) < 2 || !isVector(array, 1) {
			return table{}, fmt.Errorf("an array of shape %v; want numbers of shape (N, L), (N, L, 1) or (N, 1, L)", array.Shape)
		}
		rows = matrixTable(array)
	} else if items, ok := value.Items(); ok {
		rows = listTable(items, maxValues)
	} else {
		return table{}, errors.New("neither an array nor a list")
	}
	return table{len: rows.len, each: func(visit func([]float64) error) error {
		i := -1
		return rows.each(func(row []float64) error {
			i++
			if err := ctx.Err(); err != nil {
				return err
			}
			for len(row) > 0 && row[len(row)-1] == 0 {
				row = row[:len(row)-1]
			}
			if err := visit(row); err != nil {
				return fmt.Errorf("row %d: %w", i, err)
			}
			return nil
		})
	}}, nil
}

// isVector reports whether the array holds numbers, and has at most one long dimension from the given one on.
func isVector(array *npy.Array, from int) bool {
	long := 0
	for _, size := range array.Shape[from:] {
		if size > 1 {
			long++
		}
	}
	return long <= 1 && !array.DType.IsText()
}

func matrixTable(array *npy.Array) table {
	var row []float64
	return table{len: array.Len(), each: func(visit func([]float64) error) error {
		return array.Rows(func(raw []byte) error {
			// Most of a row is padding, which is cheaper to drop before decoding. 8 is a multiple of every size.
			for len(raw) >= 8 && binary.NativeEndian.Uint64(raw[len(raw)-8:]) == 0 {
				raw = raw[:len(raw)-8]
			}
			row = npy.Decode(row, array.DType, raw)
			return visit(row)
		})
	}}
}

func listTable(items []pickle.Value, maxValues int64) table {
	var row []float64
	return table{len: len(items), each: func(visit func([]float64) error) (err error) {
		left := maxValues
		for i, item := range items {
			if row, err = decodeVector(row, item); err != nil {
				return fmt.Errorf("row %d: %w", i, err)
			}
			// A pickle can list one long row any number of times.
			if left -= int64(len(row)); left < 0 {
				return errors.New("it repeats more rows than a file of its size can hold")
			}
			if err := visit(row); err != nil {
				return err
			}
		}
		return nil
	}}
}

var errNotVector = errors.New("not a list or an array of numbers")

// decodeVector reuses the memory of buf.
func decodeVector(buf []float64, value pickle.Value) ([]float64, error) {
	if array, ok := value.Array(); ok && isVector(array, 0) {
		raw, err := array.ReadAll()
		return npy.Decode(buf, array.DType, raw), err
	}
	items, ok := value.Items()
	if !ok {
		return nil, errNotVector
	}
	buf = buf[:0]
	for _, item := range items {
		number, ok := item.Number()
		if !ok {
			return nil, errNotVector
		}
		buf = append(buf, number)
	}
	return buf, nil
}
