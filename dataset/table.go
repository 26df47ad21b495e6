package dataset

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/internal/npy"
	"github.com/frugal-wf/frugal/internal/pickle"
)

// table is rows of numbers, however a file stores them: as a matrix, or as a list of arrays or of lists.
type table struct {
	len int
	// values counts the numbers in all rows.
	values int64
	// each visits the rows in order. A row is valid only during the call.
	each func(visit func(*row) error) error
}

// row is either an array's bytes or a list's numbers.
type row struct {
	dtype npy.DType
	raw   []byte
	// list is also the buffer that raw is decoded into.
	list   []float64
	isList bool
	signs  []Direction
}

// numbers returns the row without its padding.
func (r *row) numbers() []float64 {
	if !r.isList {
		r.list = npy.Decode(r.list, r.dtype, r.raw)
	}
	numbers := r.list
	for len(numbers) > 0 && numbers[len(numbers)-1] == 0 {
		numbers = numbers[:len(numbers)-1]
	}
	return numbers
}

// directions is a short cut for the rows that hold nothing but ±1.
// The result is valid until the next call.
func (r *row) directions() ([]Direction, bool) {
	if r.isList {
		return nil, false
	}
	n := len(r.raw) / r.dtype.Size
	r.signs = slices.Grow(r.signs[:0], n)[:n]
	return r.signs, r.dtype.Signs(asBytes(r.signs), r.raw)
}

func (r *row) setRaw(dtype npy.DType, raw []byte) {
	r.dtype, r.raw, r.isList = dtype, dtype.TrimZeros(raw), false
}

// isTable reports whether a value looks like rows: a matrix, or a list that starts with a list or an array.
func isTable(value pickle.Value) bool {
	if array, ok := value.Array(); ok {
		return len(array.Shape) > 1 && (len(array.Shape) > 2 || array.Shape[1] != 1)
	}
	first, ok := value.First()
	_, isArray := first.Array()
	_, isFilled := first.First()
	return ok && (isArray || isFilled || isEmptyList(first))
}

func openTable(ctx context.Context, m member) (table, error) {
	value, err := m.decode()
	if err != nil {
		return table{}, err
	}
	return newTable(ctx, value, m.maxValues)
}

func newTable(ctx context.Context, value pickle.Value, maxValues int64) (rows table, err error) {
	if array, ok := value.Array(); ok {
		rows, err = matrixTable(array)
	} else {
		rows, err = listTable(value, maxValues)
	}
	if err != nil {
		return table{}, err
	}
	if rows.values > maxValues {
		return table{}, errors.New("it repeats more rows than a file of its size can hold")
	}
	each := rows.each
	rows.each = func(visit func(*row) error) error {
		i := -1
		return each(func(r *row) error {
			i++
			if err := ctx.Err(); err != nil {
				return err
			}
			if err := visit(r); err != nil {
				return fmt.Errorf("row %d: %w", i, err)
			}
			return nil
		})
	}
	return rows, nil
}

func joinTables(tables []table) table {
	all := table{each: func(visit func(*row) error) error {
		for _, rows := range tables {
			if err := rows.each(visit); err != nil {
				return err
			}
		}
		return nil
	}}
	for _, rows := range tables {
		all.len += rows.len
	}
	return all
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

func matrixTable(array *npy.Array) (table, error) {
	if len(array.Shape) < 2 || !isVector(array, 1) {
		return table{}, fmt.Errorf("an array of shape %v; want numbers of shape (N, L), (N, L, 1) or (N, 1, L)", array.Shape)
	}
	return table{len: array.Len(), values: int64(array.Count()), each: func(visit func(*row) error) error {
		var r row
		return array.Rows(func(raw []byte) error {
			r.setRaw(array.DType, raw)
			return visit(&r)
		})
	}}, checkShape(array.Len(), array.Count())
}

func listTable(list pickle.Value, maxValues int64) (table, error) {
	if err := checkShape(list.Len(), 0); err != nil {
		return table{}, err
	}
	items, ok := list.Items()
	if !ok {
		return table{}, errors.New("neither an array nor a list")
	}
	rows := table{len: len(items), each: func(visit func(*row) error) error {
		var r row
		for i, item := range items {
			if err := r.setVector(item); err != nil {
				return fmt.Errorf("row %d: %w", i, err)
			}
			if err := visit(&r); err != nil {
				return err
			}
		}
		return nil
	}}
	for _, item := range items {
		n := item.Len()
		if n > maxCells {
			return table{}, errTooManyCells
		}
		if rows.values += int64(n); rows.values > maxValues {
			break // it will be refused, and counting on would take long
		}
	}
	return rows, nil
}

func (r *row) setVector(value pickle.Value) error {
	if array, ok := value.Array(); ok && isVector(array, 0) {
		raw, err := array.ReadAll()
		r.setRaw(array.DType, raw)
		return err
	}
	if r.list, r.isList = value.AppendNumbers(r.list[:0]); r.isList || value.IsNone() { // None is a row that was never filled
		r.isList = true
		return nil
	}
	return errors.New("not a list or an array of numbers")
}
