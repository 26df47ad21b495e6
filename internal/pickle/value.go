package pickle

import (
	"bytes"
	"io"
	"slices"
	"strconv"
	"strings"

	"github.com/nlpodyssey/gopickle/types"

	"github.com/frugal-wf/frugal/internal/npy"
)

// Value is a Python object. Each method reports false when the object is of another kind.
// Containers may hold themselves, so a caller must bound its own descent.
type Value struct{ object any }

// Field is an entry of a dict.
type Field struct {
	Name  string
	Value Value
}

// FromArray returns an array as the Value that unpickling it would give.
func FromArray(a *npy.Array) Value { return Value{a} }

func wrap(object any) Value {
	if array, ok := object.(*ndarray); ok {
		return Value{array.content}
	}
	return Value{object}
}

// Array returns a NumPy array of numbers or strings.
func (v Value) Array() (*npy.Array, bool) {
	array, ok := v.object.(*npy.Array)
	return array, ok
}

// Items returns the elements of a list, a tuple or a NumPy array of objects.
func (v Value) Items() ([]Value, bool) {
	objects, ok := sequence(v.object)
	items := make([]Value, len(objects))
	for i, object := range objects {
		items[i] = wrap(object)
	}
	return items, ok
}

// Len returns the number of elements that Items or Array would give, and otherwise 0.
func (v Value) Len() int {
	if array, ok := v.Array(); ok {
		return array.Count()
	}
	objects, _ := packed(v.object)
	n := len(objects)
	for _, object := range objects {
		if run, ok := object.(numberRun); ok {
			n += len(run) - 1
		}
	}
	return n
}

// First returns the first element that Items would give.
func (v Value) First() (Value, bool) {
	objects, _ := packed(v.object)
	if len(objects) == 0 {
		return Value{}, false
	}
	if run, ok := objects[0].(numberRun); ok {
		return Value{run[0]}, true
	}
	return wrap(objects[0]), true
}

// AppendNumbers appends the elements of a list or a tuple that holds only numbers.
func (v Value) AppendNumbers(numbers []float64) ([]float64, bool) {
	objects, ok := packed(v.object)
	for _, object := range objects {
		if run, isRun := object.(numberRun); isRun {
			numbers = append(numbers, run...)
		} else if number, isNumber := wrap(object).Number(); isNumber {
			numbers = append(numbers, number)
		} else {
			return nil, false
		}
	}
	return numbers, ok
}

// IsNone reports whether the object is Python's None.
func (v Value) IsNone() bool { return v.object == nil }

// Fields returns the entries of a dict that have text or a number for a key, in order.
func (v Value) Fields() ([]Field, bool) {
	var fields []Field
	add := func(key, value any) {
		if name, ok := wrap(key).Text(); ok {
			fields = append(fields, Field{name, wrap(value)})
		} else if number, ok := wrap(key).Number(); ok {
			fields = append(fields, Field{strconv.FormatFloat(number, 'f', -1, 64), wrap(value)})
		}
	}
	switch dict := v.object.(type) {
	case *types.Dict:
		for _, entry := range *dict {
			add(entry.Key, entry.Value)
		}
	case *types.OrderedDict:
		for element := dict.List.Front(); element != nil; element = element.Next() {
			if entry, ok := element.Value.(*types.OrderedDictEntry); ok {
				add(entry.Key, entry.Value)
			}
		}
	default:
		return nil, false
	}
	return fields, true
}

// Text returns a str or a short bytes object.
func (v Value) Text() (string, bool) {
	switch text := v.object.(type) {
	case string:
		return text, true
	case []byte:
		return string(text), true
	}
	return "", false
}

// Number returns an int, a float, a bool or one of NumPy's scalars.
func (v Value) Number() (float64, bool) {
	switch number := v.object.(type) {
	case int:
		return float64(number), true
	case float64:
		return number, true
	case bool:
		if number {
			return 1, true
		}
		return 0, true
	}
	return 0, false
}

// sequence returns the elements of a list or a tuple.
func sequence(object any) ([]any, bool) {
	objects, ok := packed(object)
	if !slices.ContainsFunc(objects, func(object any) bool { _, isRun := object.(numberRun); return isRun }) {
		return objects, ok
	}
	var elements []any
	for _, object := range objects {
		run, isRun := object.(numberRun)
		if !isRun {
			elements = append(elements, object)
		}
		for _, number := range run {
			elements = append(elements, number)
		}
	}
	return elements, true
}

// packed is sequence with each numberRun as one element.
func packed(object any) ([]any, bool) {
	switch items := object.(type) {
	case *types.List:
		return *items, true
	case *types.Tuple:
		return *items, true
	}
	return nil, false
}

func integers(object any) ([]int, bool) {
	items, ok := sequence(object)
	numbers := make([]int, len(items))
	for i, item := range items {
		if numbers[i], ok = item.(int); !ok {
			break
		}
	}
	return numbers, ok
}

// byteString returns any of the forms in which the pickle protocols deliver bytes.
func byteString(object any) (*io.SectionReader, bool) {
	switch data := object.(type) {
	case *io.SectionReader:
		return data, true
	case string:
		return io.NewSectionReader(strings.NewReader(data), 0, int64(len(data))), true
	case []byte:
		return InMemory(data), true
	case *types.ByteArray:
		return InMemory(*data), true
	}
	return nil, false
}

// InMemory returns data in the form that Load takes.
func InMemory(data []byte) *io.SectionReader {
	return io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
}
