package npy

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"math"
	"regexp"
	"strconv"

	"github.com/x448/float16"
)

// Kind is the family of an element type, by NumPy's letter for it.
type Kind byte

// The kinds that this package reads.
const (
	Bool    Kind = 'b'
	Int     Kind = 'i'
	Uint    Kind = 'u'
	Float   Kind = 'f'
	Bytes   Kind = 'S'
	Unicode Kind = 'U'
	Object  Kind = 'O'
)

// DType is the type of an array's elements.
type DType struct {
	Kind Kind
	// Size is the number of bytes in one element.
	Size      int
	BigEndian bool
}

var descrPattern = regexp.MustCompile(`^[<>|=]?(b1|[iu][1248]|f[248]|[SU][0-9]{1,6}|O[48]?)$`)

// ParseDType reads NumPy's description of a type, such as "<f4" or "|S12".
func ParseDType(descr string) (DType, error) {
	match := descrPattern.FindStringSubmatch(descr)
	if match == nil {
		return DType{}, fmt.Errorf("dtype %.40q is not supported: want integers, floats, strings or objects", descr)
	}
	t := DType{Kind: Kind(match[1][0]), BigEndian: descr[0] == '>'}
	t.Size, _ = strconv.Atoi(match[1][1:]) // only an object may lack a size
	if t.Kind == Unicode {
		t.Size *= 4 // UTF-32
	}
	return t, nil
}

// IsText reports whether the elements are strings.
func (t DType) IsText() bool { return t.Kind == Bytes || t.Kind == Unicode }

// Text decodes one element of a string type.
func (t DType) Text(raw []byte) string {
	if t.Kind == Bytes {
		return string(bytes.TrimRight(raw, "\x00"))
	}
	runes := make([]rune, (len(bytes.TrimRight(raw, "\x00"))+3)/4)
	for i := range runes {
		runes[i] = rune(t.bits(raw[4*i : 4*i+4]))
	}
	return string(runes)
}

// Decode converts the elements in raw, which must be of a numeric type. It reuses the memory of buf.
func Decode[F float32 | float64](buf []F, t DType, raw []byte) []F {
	n := len(raw) / t.Size
	if cap(buf) < n {
		buf = make([]F, n)
	}
	buf = buf[:n]
	// The types of the large data sets get a loop each.
	switch t {
	case DType{Kind: Int, Size: 1}:
		for i := range buf {
			buf[i] = F(int8(raw[i]))
		}
	case DType{Kind: Int, Size: 2}:
		for i := range buf {
			buf[i] = F(int16(binary.LittleEndian.Uint16(raw[2*i:])))
		}
	case DType{Kind: Int, Size: 8}:
		for i := range buf {
			buf[i] = F(int64(binary.LittleEndian.Uint64(raw[8*i:])))
		}
	case DType{Kind: Float, Size: 4}:
		for i := range buf {
			buf[i] = F(math.Float32frombits(binary.LittleEndian.Uint32(raw[4*i:])))
		}
	case DType{Kind: Float, Size: 8}:
		for i := range buf {
			buf[i] = F(math.Float64frombits(binary.LittleEndian.Uint64(raw[8*i:])))
		}
	default:
		for i := range buf {
			buf[i] = F(t.Number(raw[i*t.Size : (i+1)*t.Size]))
		}
	}
	return buf
}

// Number decodes one element of a numeric type.
func (t DType) Number(raw []byte) float64 {
	bits := t.bits(raw)
	switch {
	case t.Kind == Int:
		unused := 64 - 8*t.Size
		return float64(int64(bits<<unused) >> unused)
	case t.Kind != Float:
		return float64(bits)
	case t.Size == 2:
		return float64(float16.Frombits(uint16(bits)).Float32())
	case t.Size == 4:
		return float64(math.Float32frombits(uint32(bits)))
	}
	return math.Float64frombits(bits)
}

// bits joins up to eight bytes in the type's byte order.
func (t DType) bits(raw []byte) uint64 {
	var bits uint64
	for i, b := range raw {
		if t.BigEndian {
			i = len(raw) - 1 - i
		}
		bits |= uint64(b) << (8 * i)
	}
	return bits
}
