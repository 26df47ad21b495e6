package estimator

import (
	"archive/zip"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/npy"
	"github.com/frugal-wf/frugal/internal/pickle"
	"github.com/frugal-wf/frugal/internal/zipfile"
)

// The limits of a feature file: 16 GB of features, in more rows than a quadratic method can take.
const (
	maxFileValues = 1 << 32
	maxFileRows   = 1 << 25
)

// LoadFeatures reads an .npz file whose array X has a row of numbers per trace, and whose y has an integer or a name
// per row. Features are rounded to float32. The label -1 is dataset.Unmonitored.
func LoadFeatures(ctx context.Context, path string) (Features, error) {
	file, err := os.Open(path)
	if err != nil {
		return Features{}, err
	}
	defer file.Close()
	f, err := readFeatures(ctx, file)
	if err != nil {
		return Features{}, fmt.Errorf("%s: %w", path, err)
	}
	return f, nil
}

func readFeatures(ctx context.Context, file *os.File) (Features, error) {
	info, err := file.Stat()
	if err != nil {
		return Features{}, err
	}
	archive, err := zipfile.Open(file, info.Size())
	if err != nil {
		return Features{}, fmt.Errorf("want an .npz file with the arrays X and y: %w", err)
	}
	var keys []string
	for _, member := range archive.File {
		keys = append(keys, strings.TrimSuffix(member.Name, ".npy"))
	}
	x, y := slices.Index(keys, "X"), slices.Index(keys, "y")
	if x < 0 || y < 0 {
		return Features{}, fmt.Errorf("want the arrays X and y, but it has %.60q", keys[:min(len(keys), 8)])
	}
	f := Features{Name: file.Name()}
	if f.Labels, err = readLabels(archive.File[y]); err != nil {
		return Features{}, fmt.Errorf("array y: %w", err)
	}
	if f.Rows, err = readRows(ctx, archive.File[x]); err != nil {
		return Features{}, fmt.Errorf("array X: %w", err)
	}
	return f, nil
}

func openMember(member *zip.File) (pickle.Value, error) {
	content, err := member.Open()
	if err != nil {
		return pickle.Value{}, err
	}
	defer content.Close()
	header, offset, err := npy.ReadHeader(content)
	if err != nil {
		return pickle.Value{}, err
	}
	if _, ok := npy.Count(header.Shape, maxFileValues); !ok || len(header.Shape) > 0 && header.Shape[0] > maxFileRows {
		return pickle.Value{}, fmt.Errorf("the shape %v passes the limit of %d rows and %d values", header.Shape, maxFileRows, maxFileValues)
	}
	if header.DType.Kind == npy.Object {
		body, err := io.ReadAll(content)
		if err != nil {
			return pickle.Value{}, err
		}
		return pickle.Load(pickle.InMemory(body))
	}
	array, err := npy.NewArray(header, member.Open, offset, int64(member.UncompressedSize64)-offset)
	return pickle.FromArray(array), err
}

func readRows(ctx context.Context, member *zip.File) (rows [][]float32, err error) {
	value, err := openMember(member)
	if err != nil {
		return nil, err
	}
	array, ok := value.Array()
	if !ok || array.DType.IsText() {
		return nil, errors.New("it holds objects or text; want numbers, in rows of one width")
	}
	if array.Count() == 0 || array.Count() > maxWidth*array.Len() {
		return nil, fmt.Errorf("its shape is %v; want rows of 1 to %d features", array.Shape, maxWidth)
	}
	err = array.Rows(func(raw []byte) error {
		rows = append(rows, npy.Decode[float32](nil, array.DType, raw))
		return ctx.Err()
	})
	return rows, err
}

func readLabels(member *zip.File) (labels []string, err error) {
	value, err := openMember(member)
	if err != nil {
		return nil, err
	}
	add := func(label string, ok bool) error {
		if !ok {
			return fmt.Errorf("row %d: the label is neither a name nor a whole number", len(labels))
		}
		if label == "-1" {
			label = dataset.Unmonitored
		}
		labels = append(labels, label)
		return nil
	}
	if array, ok := value.Array(); ok {
		if array.Count() != array.Len() {
			return nil, fmt.Errorf("its shape is %v; want one label per row (for one-hot labels, save y.argmax(1))", array.Shape)
		}
		err = array.Rows(func(raw []byte) error { return add(elementLabel(array.DType, raw)) })
		return labels, err
	}
	items, _ := value.Items()
	for _, item := range items {
		label, ok := item.Text()
		if number, isNumber := item.Number(); !ok && isNumber {
			label, ok = numberLabel(number)
		}
		if err := add(label, ok); err != nil {
			return nil, err
		}
	}
	return labels, nil
}

func elementLabel(t npy.DType, raw []byte) (string, bool) {
	if t.IsText() {
		return t.Text(raw), true
	}
	if t.Size < 8 || t.Kind == npy.Float {
		return numberLabel(t.Number(raw))
	}
	// A float64 would merge large labels, such as hashes of the sites' names.
	bits := binary.LittleEndian.Uint64(raw)
	if t.BigEndian {
		bits = binary.BigEndian.Uint64(raw)
	}
	if t.Kind == npy.Int {
		return strconv.FormatInt(int64(bits), 10), true
	}
	return strconv.FormatUint(bits, 10), true
}

func numberLabel(number float64) (string, bool) {
	return strconv.FormatInt(int64(number), 10), math.Abs(number) < 1<<53 && number == math.Trunc(number)
}
