package dataset

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/frugal-wf/frugal/internal/filetree"
	"github.com/frugal-wf/frugal/internal/npy"
	"github.com/frugal-wf/frugal/internal/pickle"
	"github.com/frugal-wf/frugal/internal/zipfile"
)

// member is an array that is decoded only if it turns out to be needed.
type member struct {
	// key is empty for the only array of a file.
	key string
	// where names the array in messages.
	where string
	// maxValues is the most that its lists may hold. A pickle can list one long row any number of times.
	maxValues int64
	decode    func() (pickle.Value, error)
}

// repeatedValues is how many values a pickle's lists may hold beyond one for each of its bytes.
const repeatedValues = 50_000_000

// checkArrayHead refuses a file by its first bytes, so that nothing is unpacked in vain.
func checkArrayHead(format Format, head []byte) error {
	if len(head) < filetree.HeadBytes {
		return nil
	}
	switch format {
	case FormatPickle:
		return pickle.CheckHead(head)
	case FormatNPY:
		header, offset, err := npy.ReadHeader(bytes.NewReader(head))
		switch count, possible := npy.Count(header.Shape, math.MaxInt); {
		case err != nil && !errors.Is(err, io.ErrUnexpectedEOF):
			return err
		case header.DType.Kind == npy.Object:
			return pickle.CheckHead(head[offset:])
		case possible && len(header.Shape) > 0:
			return checkShape(header.Shape[0], count)
		}
	}
	return nil
}

// listMembers returns the arrays of an npz, a dict or an (X, y) tuple, or else the file's only one.
// They can be decoded until c is closed.
func (r *reading) listMembers(c *filetree.Content, format Format) ([]member, error) {
	if !c.IsPlain() {
		if err := checkArrayHead(format, c.Head); err != nil {
			return nil, err
		}
	}
	data, err := c.Section(r.spool)
	if err != nil {
		return nil, err
	}
	var members []member
	add := func(key string, size int64, decode func() (pickle.Value, error)) {
		where := strings.TrimSuffix(c.Path+":"+key, ":")
		members = append(members, member{key: key, where: where, maxValues: size + repeatedValues, decode: decode})
	}
	if format == FormatNPZ {
		archive, err := zipfile.Open(data, data.Size())
		if err != nil {
			return nil, err
		}
		for _, entry := range archive.File {
			add(strings.TrimSuffix(entry.Name, ".npy"), int64(entry.UncompressedSize64), r.decodeLater(entry))
		}
		return members, nil
	}

	var root pickle.Value
	if format == FormatNPY {
		root, err = r.decodeNPY(npy.Section(data), data.Size())
	} else {
		root, err = pickle.Load(data)
	}
	if err != nil {
		return nil, err
	}
	fields, isDict := root.Fields()
	switch {
	case isDict && len(fields) == 0:
		return nil, errors.New("a dict without named arrays; want the keys X and y")
	case isDict:
	case isTracesAndLabels(root):
		items, _ := root.Items()
		fields = []pickle.Field{{Name: "X", Value: items[0]}, {Name: "y", Value: items[1]}}
	default:
		fields = []pickle.Field{{Value: root}}
	}
	for _, field := range fields {
		add(field.Name, data.Size(), func() (pickle.Value, error) { return field.Value, nil })
	}
	return members, nil
}

func isTracesAndLabels(value pickle.Value) bool {
	first, ok := value.First()
	return ok && value.Len() == 2 && isTable(first)
}

func (r *reading) decodeLater(entry *zip.File) func() (pickle.Value, error) {
	return func() (pickle.Value, error) { return r.decodeNPY(entry.Open, int64(entry.UncompressedSize64)) }
}

func (r *reading) decodeNPY(open npy.Opener, size int64) (pickle.Value, error) {
	content, err := open()
	if err != nil {
		return pickle.Value{}, err
	}
	defer content.Close()
	header, offset, err := npy.ReadHeader(content)
	if err != nil {
		return pickle.Value{}, err
	}
	if header.DType.Kind != npy.Object {
		array, err := npy.NewArray(header, open, offset, size-offset)
		return pickle.FromArray(array), err
	}
	var head bytes.Buffer
	if _, err := io.CopyN(&head, content, min(size-offset, 1<<20)); err != nil {
		return pickle.Value{}, fmt.Errorf("truncated or damaged: %w", err)
	}
	if int64(head.Len()) == size-offset {
		_, err := io.Copy(io.Discard, content) // for the checksum
		if err != nil {
			return pickle.Value{}, err
		}
		return pickle.Load(pickle.InMemory(head.Bytes()))
	}
	if err := pickle.CheckHead(head.Bytes()); err != nil {
		return pickle.Value{}, err
	}
	body, err := r.spool.Add(io.MultiReader(&head, content))
	if err != nil {
		return pickle.Value{}, err
	}
	return pickle.Load(body)
}
