package pickle

import (
	"bytes"
	"io"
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

// Fields returns the entries of a dict that have text for a key, in order.
func (v Value) Fields() ([]Field, bool) {
	var fields []Field
	add := func(key, value any) {
		if name, ok := wrap(key).Text(); ok {
			fields = append(fields, Field{name, wrap(value)})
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

func sequence(object any) ([]any, bool) {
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
