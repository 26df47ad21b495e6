// Package pickle reads Python pickles of NumPy arrays and PyTorch weights, through gopickle.
//
// A pickle is interpreted, never executed: it can name only the few constructors that this package provides.
// No length in it is trusted beyond the size of the file.
package pickle

import (
	"bytes"
	"errors"
	"fmt"
	"io"

	gopickle "github.com/nlpodyssey/gopickle/pickle"
)

// Load decodes a pickle of Python's containers and NumPy's arrays and scalars.
// The data of large arrays stays in r, which must remain open while they are read.
func Load(r *io.SectionReader) (Value, error) {
	return decode(r, numpyGlobal, nil)
}

// CheckHead returns the error that Load would, as far as the first bytes of a file tell.
func CheckHead(head []byte) error {
	_, err := rewrite(InMemory(head))
	if _, ok := errors.AsType[truncatedError](err); ok {
		return nil
	}
	return err
}

// function is a Python callable, as gopickle calls it.
type function func(args ...any) (any, error)

// Call implements gopickle's types.Callable.
func (f function) Call(args ...any) (any, error) { return f(args...) }

func decode(r *io.SectionReader, global func(module, name string) (any, error), persistent func(id any) (any, error)) (value Value, err error) {
	p, err := rewrite(r)
	if err != nil {
		return Value{}, err
	}
	// gopickle panics on some malformed programs, such as a dict with a key and no value.
	defer func() {
		if cause := recover(); cause != nil {
			value, err = Value{}, fmt.Errorf("damaged pickle: %v", cause)
		}
	}()
	u := gopickle.NewUnpickler(bytes.NewReader(p.code))
	u.FindClass, u.PersistentLoad = global, persistent
	u.NextBuffer = func() (any, error) {
		next := p.buffers[0]
		p.buffers = p.buffers[1:]
		return next, nil
	}
	result, err := u.Load()
	if err != nil {
		// gopickle's messages can quote whole objects.
		return Value{}, fmt.Errorf("cannot read the pickle: %.300s", err.Error())
	}
	return wrap(result), nil
}

// errArguments is what a constructor returns when it is not called as NumPy or PyTorch would call it.
func errArguments(constructor string) error {
	return errors.New("unexpected arguments to " + constructor)
}
