package modelfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
)

// Read loads the model at path, which must be of the given kind. Its memory is bounded by the file's size.
// Empty labels, maps and configuration come back as nil. The error for a missing file wraps [fs.ErrNotExist].
func Read(path, kind string) (File, error) {
	var f File
	err := open(path, func(h header, data io.Reader) (err error) {
		f, err = decode(h, data)
		return err
	})
	if err != nil {
		return File{}, err
	}
	if f.Kind != kind {
		return File{}, fmt.Errorf("%s: holds a model of kind %q, but kind %q is needed here", path, f.Kind, kind)
	}
	return f, nil
}

// Decode reads a model of any kind from the content of its file.
func Decode(content []byte) (File, error) {
	data := bytes.NewReader(content)
	h, err := readHeader(data, data.Size())
	if err != nil {
		return File{}, err
	}
	return decode(h, data)
}

// Kind returns the kind of the model at path. It reads only the header, so it does not verify the checksum.
func Kind(path string) (string, error) {
	var kind string
	err := open(path, func(h header, _ io.Reader) error {
		kind = h.meta.Kind
		return nil
	})
	return kind, err
}

// open hands use the checked header and the data after it, and names path in any error.
func open(path string, use func(h header, data io.Reader) error) (err error) {
	defer func() {
		if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
			err = pathErr.Err
		}
		if err != nil {
			err = fmt.Errorf("%s: %w", path, err)
		}
	}()
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return err
	case info.IsDir():
		return notAModel("it is a folder")
	case !info.Mode().IsRegular():
		return notAModel("it is not a regular file")
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	// A running job may have replaced its checkpoint since the first look.
	if info, err = file.Stat(); err != nil {
		return err
	}
	h, err := readHeader(file, info.Size())
	if err != nil {
		return err
	}
	return use(h, file)
}

func decode(h header, data io.Reader) (File, error) {
	f := File{Kind: h.meta.Kind}
	sum := crc32.ChecksumIEEE(withChecksum(h.raw, h.meta.Checksum, blankChecksum))
	for _, e := range h.entries {
		payload := make([]byte, e.size())
		if _, err := io.ReadFull(data, payload); err != nil {
			return File{}, fmt.Errorf("reading tensor %q: %w", e.name, err)
		}
		sum = crc32.Update(sum, crc32.IEEETable, payload)
		if e.DType == dtypeByte {
			f.Blobs = put(f.Blobs, e.name, payload)
			continue
		}
		values := make([]float32, len(payload)/4)
		if _, err := binary.Decode(payload, binary.LittleEndian, values); err != nil {
			return File{}, err
		}
		f.Tensors = put(f.Tensors, e.name, Tensor{Shape: e.Shape, Data: values})
	}
	if got := formatChecksum(sum); got != h.meta.Checksum {
		return File{}, corrupt(fmt.Errorf("its checksum is %q, but it was written with %q", got, h.meta.Checksum))
	}

	if !json.Valid([]byte(h.meta.Config)) || json.Unmarshal([]byte(h.meta.Labels), &f.Labels) != nil {
		return File{}, corrupt(errors.New("its configuration or labels are not valid JSON"))
	}
	if h.meta.Config != "null" {
		f.Config = json.RawMessage(h.meta.Config)
	}
	if len(f.Labels) == 0 {
		f.Labels = nil
	}
	return f, nil
}

func put[V any](m map[string]V, name string, value V) map[string]V {
	if m == nil {
		m = map[string]V{}
	}
	m[name] = value
	return m
}
