package modelfile

import (
	"bytes"
	"fmt"
	"math"
)

// Fixed by the safetensors format.
const (
	metadataKey   = "__metadata__"
	lengthBytes   = 8
	maxHeaderSize = 100_000_000
)

// formatVersion is the version that Write produces and the newest that Read accepts.
const formatVersion = 1

// blankChecksum stands in the header while the checksum, which covers the header too, is worked out.
const blankChecksum = "00000000"

// metadata is the header's free-form part. Safetensors allows only strings there, so Config and Labels are JSON in a string.
type metadata struct {
	Version  string `json:"frugal_format"`
	Checksum string `json:"crc32"`
	Kind     string `json:"kind"`
	Config   string `json:"config"`
	Labels   string `json:"labels"`
}

type dtype string

const (
	dtypeFloat32 dtype = "F32"
	dtypeByte    dtype = "U8"
)

// entry describes one tensor. Offsets count from the end of the header.
type entry struct {
	name    string
	DType   dtype    `json:"dtype"`
	Shape   []int    `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
}

func (e entry) size() int64 { return e.Offsets[1] - e.Offsets[0] }

// check reports whether the type and shape account for exactly the entry's bytes.
func (e entry) check() error {
	var want int64
	switch e.DType {
	case dtypeFloat32:
		want = 4
	case dtypeByte:
		want = 1
	default:
		return fmt.Errorf("tensor %q has the unsupported type %q", e.name, e.DType)
	}
	width := want
	for _, n := range e.Shape {
		if n < 0 || n > 0 && want > math.MaxInt64/int64(n) {
			return fmt.Errorf("tensor %q has the impossible shape %v", e.name, e.Shape)
		}
		want *= int64(n)
	}
	if e.Offsets[1] < e.Offsets[0] || want != e.size() {
		return fmt.Errorf("tensor %q has shape %v but %d values", e.name, e.Shape, e.size()/width)
	}
	return nil
}

// withChecksum returns a copy of header with the checksum from changed to to.
// The pattern cannot match inside a name or a label, since JSON escapes the quotes there.
func withChecksum(header []byte, from, to string) []byte {
	field := func(value string) []byte { return []byte(`"crc32":"` + value + `"`) }
	return bytes.Replace(header, field(from), field(to), 1)
}

func formatChecksum(sum uint32) string { return fmt.Sprintf("%08x", sum) }
