package modelfile

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
)

// header is everything before the data, checked against the file's size.
type header struct {
	raw     []byte // as in the file, with the length in front
	meta    metadata
	entries []entry // in the order of their data
}

func notAModel(why string) error { return errors.New("not a frugal model: " + why) }

func corrupt(why error) error { return fmt.Errorf("the model file is corrupt: %w", why) }

func truncated(declared uint64, size int64) error {
	return fmt.Errorf("the model file is truncated: it declares at least %d bytes but has %d", declared, size)
}

func readHeader(r io.Reader, size int64) (header, error) {
	raw, err := readRawHeader(r, size)
	if err != nil {
		return header{}, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(raw[lengthBytes:], &fields); err != nil {
		return header{}, corrupt(fmt.Errorf("its header is not valid JSON: %w", err))
	}
	meta, err := parseMetadata(fields[metadataKey])
	if err != nil {
		return header{}, err
	}
	delete(fields, metadataKey)
	entries, dataSize, err := parseEntries(fields)
	if err != nil {
		return header{}, corrupt(err)
	}
	switch declared := uint64(len(raw)) + uint64(dataSize); {
	case declared > uint64(size):
		return header{}, truncated(declared, size)
	case declared < uint64(size):
		return header{}, corrupt(fmt.Errorf("it declares %d bytes but has %d", declared, size))
	}
	return header{raw: raw, meta: meta, entries: entries}, nil
}

func readRawHeader(r io.Reader, size int64) ([]byte, error) {
	// Safetensors has no magic number, so look as far as the brace that opens the JSON.
	start := make([]byte, min(size, lengthBytes+1))
	if _, err := io.ReadFull(r, start); err != nil {
		return nil, err
	}
	if len(start) <= lengthBytes {
		return nil, truncated(lengthBytes+1, size)
	}
	length := binary.LittleEndian.Uint64(start)
	if start[lengthBytes] != '{' || length == 0 || length > maxHeaderSize {
		return nil, notAModel(guessFormat(start))
	}
	if lengthBytes+length > uint64(size) {
		return nil, truncated(lengthBytes+length, size)
	}
	raw := make([]byte, lengthBytes+length)
	_, err := io.ReadFull(r, raw[copy(raw, start):])
	return raw, err
}

// guessFormat names the files that people are likely to pass by mistake.
func guessFormat(start []byte) string {
	switch {
	case bytes.HasPrefix(start, []byte("PK\x03\x04")):
		return "it is a zip archive, such as a PyTorch checkpoint or a NumPy .npz"
	case start[0] == 0x80 && start[1] >= 2 && start[1] <= 5:
		return "it is a Python pickle, such as an old PyTorch checkpoint"
	default:
		return "it does not start with a safetensors header"
	}
}

func parseMetadata(text json.RawMessage) (metadata, error) {
	var meta metadata
	if text != nil {
		if err := json.Unmarshal(text, &meta); err != nil {
			return meta, corrupt(fmt.Errorf("its metadata is malformed: %w", err))
		}
	}
	if meta.Version == "" {
		return meta, notAModel("it is a safetensors file without frugal's metadata")
	}
	switch version, err := strconv.Atoi(meta.Version); {
	case err != nil || version < 1:
		return meta, corrupt(fmt.Errorf("its format version is %q", meta.Version))
	case version > formatVersion:
		return meta, fmt.Errorf("the model has format version %d, and this build reads up to version %d: upgrade frugal", version, formatVersion)
	}
	return meta, nil
}

// parseEntries returns the tensors in the order of their data, and the size of that data.
// They must follow each other without overlap, which is what bounds a reader's memory by the file's size.
func parseEntries(fields map[string]json.RawMessage) (entries []entry, end int64, err error) {
	for name, text := range fields {
		e := entry{name: name}
		if err := json.Unmarshal(text, &e); err != nil {
			return nil, 0, fmt.Errorf("tensor %q: %w", name, err)
		}
		entries = append(entries, e)
	}
	slices.SortFunc(entries, func(a, b entry) int {
		return cmp.Or(slices.Compare(a.Offsets[:], b.Offsets[:]), cmp.Compare(a.name, b.name))
	})
	for _, e := range entries {
		if e.Offsets[0] != end {
			return nil, 0, fmt.Errorf("tensor %q starts at byte %d, not %d", e.name, e.Offsets[0], end)
		}
		if err := e.check(); err != nil {
			return nil, 0, err
		}
		end = e.Offsets[1]
	}
	return entries, end, nil
}
