package modelfile

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/frugal-wf/frugal/internal/atomicfile"
)

// Write saves f atomically. The same content always gives the same bytes.
// Unless replace is set, an existing file is an error that wraps [io/fs.ErrExist].
func Write(path string, replace bool, f File) error {
	parts, err := encode(f)
	if err != nil {
		return fmt.Errorf("cannot write %s: %w", path, err)
	}
	return atomicfile.Write(path, replace, func(w io.Writer) error {
		for _, part := range parts {
			if _, err := w.Write(part); err != nil {
				return err
			}
		}
		return nil
	})
}

// encode returns the file in pieces, so that large blobs are never copied.
func encode(f File) ([][]byte, error) {
	meta, err := encodeMetadata(f)
	if err != nil {
		return nil, err
	}
	entries, payloads, err := layOut(f)
	if err != nil {
		return nil, err
	}
	header, err := encodeHeader(meta, entries)
	if err != nil {
		return nil, err
	}
	sum := crc32.ChecksumIEEE(header)
	for _, payload := range payloads {
		sum = crc32.Update(sum, crc32.IEEETable, payload)
	}
	return slices.Insert(payloads, 0, withChecksum(header, blankChecksum, formatChecksum(sum))), nil
}

func encodeMetadata(f File) (metadata, error) {
	if f.Kind == "" {
		return metadata{}, errors.New("the model has no kind")
	}
	config := string(f.Config)
	if config == "" {
		config = "null"
	} else if !json.Valid(f.Config) {
		return metadata{}, errors.New("the configuration is not valid JSON")
	}
	// JSON would silently alter such text, and labels are matched by name.
	texts := slices.Concat([]string{f.Kind, config}, f.Labels, slices.Collect(maps.Keys(f.Tensors)), slices.Collect(maps.Keys(f.Blobs)))
	for _, text := range texts {
		if !utf8.ValidString(text) {
			return metadata{}, fmt.Errorf("%q is not valid UTF-8", text)
		}
	}
	labels, err := json.Marshal(append([]string{}, f.Labels...))
	return metadata{
		Version:  strconv.Itoa(formatVersion),
		Checksum: blankChecksum,
		Kind:     f.Kind,
		Config:   config,
		Labels:   string(labels),
	}, err
}

// layOut orders the data by name, with the floats first so that they stay aligned for readers that map the file.
func layOut(f File) (entries []entry, payloads [][]byte, err error) {
	var end int64
	add := func(name string, t dtype, shape []int, payload []byte) {
		start := end
		end += int64(len(payload))
		entries = append(entries, entry{name: name, DType: t, Shape: append([]int{}, shape...), Offsets: [2]int64{start, end}})
		payloads = append(payloads, payload)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Tensors)) {
		payload, err := binary.Append(nil, binary.LittleEndian, f.Tensors[name].Data)
		if err != nil {
			return nil, nil, err
		}
		add(name, dtypeFloat32, f.Tensors[name].Shape, payload)
	}
	for _, name := range slices.Sorted(maps.Keys(f.Blobs)) {
		add(name, dtypeByte, []int{len(f.Blobs[name])}, f.Blobs[name])
	}
	return entries, payloads, nil
}

// encodeHeader returns everything before the data: the length, then the JSON, padded to a multiple of eight bytes.
func encodeHeader(meta metadata, entries []entry) ([]byte, error) {
	fields := map[string]any{metadataKey: meta}
	for _, e := range entries {
		if _, taken := fields[e.name]; taken {
			return nil, fmt.Errorf("the name %q is used twice", e.name)
		}
		if err := e.check(); err != nil {
			return nil, err
		}
		fields[e.name] = e
	}
	text, err := json.Marshal(fields)
	if err != nil {
		return nil, err
	}
	text = append(text, bytes.Repeat([]byte(" "), -len(text)&7)...)
	if len(text) > maxHeaderSize {
		return nil, fmt.Errorf("the header takes %d bytes, and safetensors allows %d", len(text), maxHeaderSize)
	}
	return append(binary.LittleEndian.AppendUint64(nil, uint64(len(text))), text...), nil
}
