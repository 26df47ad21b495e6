package npy_test

import (
	"bytes"
	"encoding/binary"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/npy"
)

func TestWriteFloat32GivesNumPysOwnBytes(t *testing.T) {
	want, err := os.ReadFile("../../testdata/dataset/written/matrix.npy")
	require.NoError(t, err)
	var got bytes.Buffer
	require.NoError(t, npy.WriteFloat32(&got, 2, 3, []float32{1, -2.5, 3, 0, 0.125, 6}))
	assert.Equal(t, want, got.Bytes())

	require.ErrorContains(t, npy.WriteFloat32(&got, 2, 3, make([]float32, 5)), "5 values do not fill 2 rows of 3")
	assert.Error(t, npy.WriteFloat32(&got, -1, -1, make([]float32, 1)))
}

func TestVectorsAreNumPysOwnBytes(t *testing.T) {
	var integers, texts bytes.Buffer
	require.NoError(t, npy.WriteInt64(&integers, []int64{2, 0, 2}))
	require.NoError(t, npy.WriteStrings(&texts, []string{"é.example", ""}))
	for name, got := range map[string][]byte{"integers": integers.Bytes(), "strings": texts.Bytes()} {
		want, err := os.ReadFile("../../testdata/dataset/written/" + name + ".npy")
		require.NoError(t, err)
		assert.Equal(t, want, got, name)
	}
}

func FuzzSignsAgreeWithDecode(f *testing.F) {
	for _, one := range []string{"\x01", "\xff", "\x01\x00", "\x00\x00\x80\xbf", "\x00\x00\x00\x00\x00\x00\xf0\xbf"} {
		for _, rest := range []string{"", "\x81", "\x03\x00", strings.Repeat("\x00", 600)} {
			f.Add([]byte(strings.Repeat(one, 19) + rest))
		}
	}
	f.Fuzz(func(t *testing.T, raw []byte) {
		for _, descr := range []string{"|i1", "<i2", "<f4", "<f8"} {
			dtype, err := npy.ParseDType(descr)
			require.NoError(t, err)
			whole := raw[:len(raw)/dtype.Size*dtype.Size]
			trimmed := dtype.TrimZeros(whole)
			require.Len(t, trimmed, (len(bytes.TrimRight(whole, "\x00"))+dtype.Size-1)/dtype.Size*dtype.Size)
			signs, values := make([]byte, len(trimmed)/dtype.Size), npy.Decode[float64](nil, dtype, trimmed)
			ok := dtype.Signs(signs, trimmed)
			require.Equal(t, !slices.ContainsFunc(values, func(x float64) bool { return x != 1 && x != -1 }), ok)
			for i := 0; ok && i < len(signs); i++ {
				require.Equal(t, values[i], float64(int8(signs[i])))
			}
		}
	})
}

func TestRowsOfManyBlocks(t *testing.T) {
	const rows, width = 3000, 1000
	data := make([]byte, rows*width)
	for i := range data {
		data[i] = byte(i / width)
	}
	visit := func(available int, stopAt int) (int, error) {
		open := npy.Section(io.NewSectionReader(bytes.NewReader(data), 0, int64(available)))
		array, err := npy.NewArray(npy.Header{DType: npy.DType{Kind: npy.Int, Size: 1}, Shape: []int{rows, width}}, open, 0, rows*width)
		require.NoError(t, err)
		seen := 0
		err = array.Rows(func(raw []byte) error {
			assert.Equal(t, data[seen*width:][:width], raw)
			if seen++; seen == stopAt {
				return io.ErrClosedPipe
			}
			return nil
		})
		return seen, err
	}
	seen, err := visit(len(data), -1)
	require.NoError(t, err)
	assert.Equal(t, rows, seen)
	seen, err = visit(len(data), 500)
	require.ErrorIs(t, err, io.ErrClosedPipe)
	assert.Equal(t, 500, seen)
	_, err = visit(2_000_000, -1)
	require.ErrorContains(t, err, "declares 3000000 bytes of data, but there are 2000000")
}

func TestDecode(t *testing.T) {
	for descr, c := range map[string]struct {
		raw  string
		want float64
	}{
		"|b1": {"\x01", 1},
		"|i1": {"\xfe", -2},
		"|u1": {"\xfe", 254},
		"<i2": {"\x00\xff", -256},
		">i2": {"\xff\x00", -256},
		"<u4": {"\x00\x00\x00\x80", 1 << 31},
		"<i8": {"\xfd\xff\xff\xff\xff\xff\xff\xff", -3},
		"<f2": {"\x01\x00", 0x1p-24},
		"<f4": {"\x00\x00\xc0\xbf", -1.5},
		">f8": {"\xbf\xf8\x00\x00\x00\x00\x00\x00", -1.5},
	} {
		dtype, err := npy.ParseDType(descr)
		require.NoError(t, err)
		assert.Equal(t, []float64{c.want, c.want}, npy.Decode[float64](nil, dtype, []byte(c.raw+c.raw)), descr)
	}
}

func TestReadHeader(t *testing.T) {
	version2 := func(text string) string {
		return string(binary.LittleEndian.AppendUint32([]byte(npy.Magic+"\x02\x00"), uint32(len(text)))) + text
	}
	file := version2("{'shape': (3L, 5L), 'fortran_order': True, 'descr': '<U2'}")
	header, offset, err := npy.ReadHeader(strings.NewReader(file))
	require.NoError(t, err)
	assert.Equal(t, npy.Header{DType: npy.DType{Kind: npy.Unicode, Size: 8}, Shape: []int{3, 5}, Fortran: true}, header)
	assert.EqualValues(t, len(file), offset)

	for want, file := range map[string]string{
		"not a NumPy array":         "0.0\t1\n0.1\t-1\n",
		"truncated npy header":      file[:20],
		"declares 4294967295 bytes": npy.Magic + "\x02\x00\xff\xff\xff\xff",
		"version 9":                 npy.Magic + "\x09\x00",
		`dtype "<c8"`:               version2("{'descr': '<c8', 'fortran_order': False, 'shape': (1,)}"),
		"not describe a plain":      version2("{'descr': [('a', '<i4')], 'fortran_order': False, 'shape': (1,)}"),
	} {
		_, _, err := npy.ReadHeader(strings.NewReader(file))
		require.ErrorContains(t, err, want)
	}
}

func TestShapeMustMatchTheData(t *testing.T) {
	for want, shape := range map[string][]int{
		"declares 24 bytes of data, but there are 16": {2, 3},
		"declares 8 bytes of data, but there are 16":  {2},
		"impossible": {1 << 30, 1 << 30, 1 << 30},
	} {
		_, err := npy.NewArray(npy.Header{DType: npy.DType{Kind: npy.Int, Size: 4}, Shape: shape}, nil, 0, 16)
		require.ErrorContains(t, err, want)
	}
}

func TestFortranRowsComeOutInRowOrder(t *testing.T) {
	const columns = "a1b1c1d1e1" + "a2b2c2d2e2"
	header := npy.Header{DType: npy.DType{Kind: npy.Bytes, Size: 2}, Shape: []int{5, 2}, Fortran: true}
	array, err := npy.NewArray(header, npy.Section(io.NewSectionReader(strings.NewReader(columns), 0, 20)), 0, 20)
	require.NoError(t, err)
	var rows []string
	require.NoError(t, array.Rows(func(raw []byte) error {
		rows = append(rows, string(raw))
		return nil
	}))
	assert.Equal(t, []string{"a1a2", "b1b2", "c1c2", "d1d2", "e1e2"}, rows)
}
