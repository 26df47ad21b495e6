package npy

import (
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"strconv"
	"strings"
	"unicode/utf8"
)

// WriteHeader starts an npy file of a vector or a row-major matrix. descr is NumPy's name of the type, such as "<f8".
func WriteHeader(w io.Writer, descr string, shape ...int) error {
	const leadBytes, alignment = len(Magic) + 4, 64
	sizes := make([]string, len(shape))
	for i, size := range shape {
		sizes[i] = strconv.Itoa(size)
	}
	if len(shape) == 1 {
		sizes[0] += "," // Python's tuple of one
	}
	text := fmt.Sprintf("{'descr': '%s', 'fortran_order': False, 'shape': (%s), }", descr, strings.Join(sizes, ", "))
	text += strings.Repeat(" ", alignment-1-(leadBytes+len(text))%alignment) + "\n"
	header := binary.LittleEndian.AppendUint16([]byte(Magic+"\x01\x00"), uint16(len(text)))
	_, err := w.Write(append(header, text...))
	return err
}

// WriteFloat32 writes a row-major matrix as an npy file.
func WriteFloat32(w io.Writer, rows, cols int, data []float32) error {
	if count, ok := Count([]int{rows, cols}, math.MaxInt); !ok || count != len(data) {
		return fmt.Errorf("npy: %d values do not fill %d rows of %d", len(data), rows, cols)
	}
	if err := WriteHeader(w, "<f4", rows, cols); err != nil {
		return err
	}
	return binary.Write(w, binary.LittleEndian, data)
}

// WriteInt64 writes a vector as an npy file.
func WriteInt64(w io.Writer, data []int64) error {
	if err := WriteHeader(w, "<i8", len(data)); err != nil {
		return err
	}
	return binary.Write(w, binary.LittleEndian, data)
}

// WriteStrings writes a vector of text as an npy file that NumPy opens without a pickle.
func WriteStrings(w io.Writer, texts []string) error {
	width := 1
	for _, text := range texts {
		width = max(width, utf8.RuneCountInString(text))
	}
	if err := WriteHeader(w, "<U"+strconv.Itoa(width), len(texts)); err != nil {
		return err
	}
	padded := make([]rune, width)
	for _, text := range texts {
		clear(padded[copy(padded, []rune(text)):])
		if err := binary.Write(w, binary.LittleEndian, padded); err != nil {
			return err
		}
	}
	return nil
}
