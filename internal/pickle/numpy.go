package pickle

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/nlpodyssey/gopickle/types"
	"golang.org/x/text/encoding/charmap"

	"github.com/frugal-wf/frugal/internal/npy"
)

// numpyGlobal provides the names that NumPy's own pickles use.
func numpyGlobal(module, name string) (any, error) {
	// NumPy 2 renamed core to _core.
	switch strings.Replace(module, "numpy._core", "numpy.core", 1) + "." + name {
	case "numpy.ndarray", "numpy.core.multiarray._reconstruct":
		return function(func(...any) (any, error) { return &ndarray{}, nil }), nil
	case "numpy.dtype":
		return function(newDType), nil
	case "numpy.core.multiarray.scalar":
		return function(newScalar), nil
	case "numpy.core.numeric._frombuffer":
		return function(fromBuffer), nil
	case "_codecs.encode":
		return function(encodeLatin1), nil
	case "collections.defaultdict":
		return function(func(...any) (any, error) { return types.NewDict(), nil }), nil
	case "__builtin__.list": // a defaultdict's factory, which is never called
		return nil, nil
	case "__builtin__.bytes": // how protocols 0 to 2 write b""
		return function(func(...any) (any, error) { return []byte{}, nil }), nil
	}
	return nil, fmt.Errorf("it holds a %s.%s, and only arrays, lists and dicts are read", module, name)
}

type dtype struct{ npy.DType }

func newDType(args ...any) (any, error) {
	if len(args) == 0 {
		return nil, errArguments("dtype")
	}
	descr, _ := wrap(args[0]).Text()
	t, err := npy.ParseDType(descr)
	return &dtype{t}, err
}

// PySetState takes (version, byte order, ...).
func (t *dtype) PySetState(state any) error {
	fields, _ := sequence(state)
	if len(fields) < 2 {
		return errArguments("dtype")
	}
	order, _ := wrap(fields[1]).Text()
	t.BigEndian = order == ">"
	return nil
}

// ndarray is an array that the pickle creates empty and fills later.
type ndarray struct {
	// content is an *npy.Array, or for an array of objects a list or its only element.
	content any
}

// PySetState takes (version, shape, dtype, Fortran order, data).
func (a *ndarray) PySetState(state any) error {
	fields, _ := sequence(state)
	if len(fields) != 5 {
		return errArguments("ndarray")
	}
	fortran, _ := wrap(fields[3]).Number()
	return a.fill(fields[4], fields[2], fields[1], fortran != 0)
}

// fromBuffer is protocol 5's constructor. It takes (data, dtype, shape, order).
func fromBuffer(args ...any) (any, error) {
	if len(args) != 4 {
		return nil, fmt.Errorf("%w; save numpy.ascontiguousarray of the array", errArguments("_frombuffer"))
	}
	order, _ := wrap(args[3]).Text()
	a := &ndarray{}
	return a, a.fill(args[0], args[1], args[2], order == "F")
}

func (a *ndarray) fill(data, elementType, dimensions any, fortran bool) (err error) {
	t, isType := elementType.(*dtype)
	shape, isShape := integers(dimensions)
	if !isType || !isShape {
		return errArguments("ndarray")
	}
	if t.Kind == npy.Object {
		a.content, err = objectArray(data, shape)
		return err
	}
	raw, ok := byteString(data)
	if !ok {
		return errArguments("ndarray")
	}
	a.content, err = npy.NewArray(npy.Header{DType: t.DType, Shape: shape, Fortran: fortran}, npy.Section(raw), 0, raw.Size())
	return err
}

// objectArray shapes the flat list of an array of objects, which is in row-major order whatever the array's own.
func objectArray(data any, shape []int) (any, error) {
	objects, _ := sequence(data)
	if count, ok := npy.Count(shape, max(len(objects), 1)); !ok || count != len(objects) {
		return nil, fmt.Errorf("an array of shape %v holds %d objects", shape, len(objects))
	}
	switch {
	case len(shape) == 0:
		return wrap(objects[0]).object, nil
	case shape[0] == len(objects) || len(objects) == 0:
		return types.NewListFromSlice(objects), nil
	}
	rows := types.NewList()
	for row := range slices.Chunk(objects, len(objects)/shape[0]) {
		rows.Append(types.NewListFromSlice(row))
	}
	return rows, nil
}

// newScalar takes (dtype, data) and returns a float64 or a string.
func newScalar(args ...any) (any, error) {
	if len(args) != 2 {
		return nil, errArguments("scalar")
	}
	t, isType := args[0].(*dtype)
	data, isData := byteString(args[1])
	if !isType || !isData || t.Kind == npy.Object || data.Size() != int64(t.Size) || t.Size >= largeBytes {
		return nil, errArguments("scalar")
	}
	raw := make([]byte, t.Size)
	if _, err := io.ReadFull(data, raw); err != nil {
		return nil, err
	}
	if t.IsText() {
		return t.Text(raw), nil
	}
	return t.Number(raw), nil
}

// encodeLatin1 is how Python 3 writes bytes in protocols 0 to 2: as a call that encodes text.
func encodeLatin1(args ...any) (any, error) {
	if len(args) == 2 && args[1] == "latin1" {
		if text, ok := args[0].(string); ok {
			return charmap.ISO8859_1.NewEncoder().Bytes([]byte(text))
		}
	}
	return nil, errArguments("encode")
}
