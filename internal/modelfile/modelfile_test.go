package modelfile_test

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/modelfile"
)

// fixture holds sample in format version 1. Never regenerate it: users have files like it.
const fixture = "testdata/v1.safetensors"

func sample() modelfile.File {
	return modelfile.File{
		Kind:   "attack",
		Config: json.RawMessage(`{"attack":"df","crc32":"00000000"}`),
		Labels: []string{"example.org", "bücher.example"},
		Tensors: map[string]modelfile.Tensor{
			"fc.weight": {Shape: []int{2, 3}, Data: []float32{1, -2, 0.5, 0, 1e-30, float32(math.Inf(1))}},
			"scalar":    {Shape: []int{}, Data: []float32{7}},
			"empty":     {Shape: []int{0, 4}, Data: []float32{}},
		},
		Blobs: map[string][]byte{"a.state": {1, 2, 255}},
	}
}

func fixtureBytes(t testing.TB) []byte {
	t.Helper()
	content, err := os.ReadFile(fixture)
	require.NoError(t, err)
	return content
}

func tempFile(t *testing.T, content []byte) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "model")
	require.NoError(t, os.WriteFile(path, content, 0o666))
	return path
}

func safetensors(header string, dataSize int) []byte {
	return slices.Concat(binary.LittleEndian.AppendUint64(nil, uint64(len(header))), []byte(header), make([]byte, dataSize))
}

func TestVersion1FixtureOpens(t *testing.T) {
	got, err := modelfile.Read(fixture, "attack")
	require.NoError(t, err)
	assert.Equal(t, sample(), got)

	kind, err := modelfile.Kind(fixture)
	require.NoError(t, err)
	assert.Equal(t, "attack", kind)
}

func TestSameContentGivesSameBytes(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	require.NoError(t, modelfile.Write(path, false, sample()))
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, fixtureBytes(t), got)
	require.ErrorIs(t, modelfile.Write(path, false, sample()), fs.ErrExist)
}

func TestKindAloneIsAModel(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	require.NoError(t, modelfile.Write(path, false, modelfile.File{Kind: "bare"}))
	got, err := modelfile.Read(path, "bare")
	require.NoError(t, err)
	assert.Equal(t, modelfile.File{Kind: "bare"}, got)
}

func TestWriteRefusesWhatWouldNotReadBack(t *testing.T) {
	for want, spoil := range map[string]func(*modelfile.File){
		"has no kind":                  func(f *modelfile.File) { f.Kind = "" },
		"not valid JSON":               func(f *modelfile.File) { f.Config = json.RawMessage("{") },
		"not valid UTF-8":              func(f *modelfile.File) { f.Labels[0] = "\xff" },
		`"scalar" is used twice`:       func(f *modelfile.File) { f.Blobs["scalar"] = nil },
		`"__metadata__" is used twice`: func(f *modelfile.File) { f.Blobs["__metadata__"] = nil },
		"shape [3] but 0 values":       func(f *modelfile.File) { f.Tensors["w"] = modelfile.Tensor{Shape: []int{3}} },
		"impossible shape [-1]":        func(f *modelfile.File) { f.Tensors["w"] = modelfile.Tensor{Shape: []int{-1}} },
	} {
		f, path := sample(), filepath.Join(t.TempDir(), "model")
		spoil(&f)
		require.ErrorContains(t, modelfile.Write(path, false, f), want)
		assert.NoFileExists(t, path)
	}
}

func TestReadNamesTheCause(t *testing.T) {
	good := fixtureBytes(t)
	withTensors := func(tensors string, dataSize int) []byte {
		return safetensors(`{"__metadata__":{"frugal_format":"1"},`+tensors+`}`, dataSize)
	}
	for want, content := range map[string][]byte{
		"truncated: it declares at least 9 bytes but has 0":     nil,
		"truncated: it declares at least 463 bytes but has 462": good[:len(good)-1],
		"corrupt: it declares 463 bytes but has 464":            append(slices.Clone(good), 0),
		"corrupt: its checksum":                                 bytes.Replace(good, []byte("example.org"), []byte("example.com"), 1),
		"corrupt: its header is not valid JSON":                 safetensors("{nonsense", 0),
		"format version 2, and this build reads up to":          safetensors(`{"__metadata__":{"frugal_format":"2"},"w":"anything"}`, 0),
		"not a frugal model: it is a zip archive":               []byte("PK\x03\x04\x00\x00\x08\x08\x00\x00"),
		"not a frugal model: it is a Python pickle":             []byte("\x80\x02\x8a\x0al\xfc\x9cF\xf9 j"),
		"not a frugal model: it does not start":                 []byte("0.0\t1\n0.1\t-1\n"),
		"without frugal's metadata":                             safetensors(`{}`, 0),
		`unsupported type "F64"`:                                withTensors(`"w":{"dtype":"F64","shape":[1],"data_offsets":[0,8]}`, 8),
		"impossible shape":                                      withTensors(`"w":{"dtype":"F32","shape":[4294967296,4294967296],"data_offsets":[0,0]}`, 0),
		"declares at least 1000000000":                          withTensors(`"w":{"dtype":"U8","shape":[1000000000000],"data_offsets":[0,1000000000000]}`, 0),
		`tensor "b" starts at byte 0, not 1`:                    withTensors(`"a":{"dtype":"U8","shape":[1],"data_offsets":[0,1]},"b":{"dtype":"U8","shape":[1],"data_offsets":[0,1]}`, 1),
	} {
		path := tempFile(t, content)
		_, err := modelfile.Read(path, "attack")
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, path+": ")
	}

	_, err := modelfile.Read(fixture, "frugal")
	require.EqualError(t, err, fixture+`: holds a model of kind "attack", but kind "frugal" is needed here`)
	_, err = modelfile.Kind("testdata")
	require.EqualError(t, err, "testdata: not a frugal model: it is a folder")
	_, err = modelfile.Kind("testdata/missing")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestDamageAnywhereIsNoticed(t *testing.T) {
	good := fixtureBytes(t)
	path := tempFile(t, nil)
	read := func(content []byte) error {
		require.NoError(t, os.WriteFile(path, content, 0o666))
		_, err := modelfile.Read(path, "attack")
		return err
	}
	for i := range good {
		flipped := slices.Clone(good)
		flipped[i] ^= 1 << (i % 8)
		require.Error(t, read(flipped), "flipped a bit of byte %d", i)
		require.ErrorContains(t, read(good[:i]), "truncated", "cut at byte %d", i)
	}
}

func FuzzRead(f *testing.F) {
	f.Add(fixtureBytes(f))
	f.Fuzz(func(t *testing.T, content []byte) {
		if got, err := modelfile.Read(tempFile(t, content), "attack"); err == nil {
			assert.Equal(t, "attack", got.Kind)
		}
	})
}

func BenchmarkCheckpointRoundTrip(b *testing.B) {
	const blobBytes, weights = 100 << 20, 4 << 20
	f := modelfile.File{
		Kind:    "checkpoint",
		Tensors: map[string]modelfile.Tensor{"w": {Shape: []int{weights}, Data: make([]float32, weights)}},
		Blobs:   map[string][]byte{"replay": make([]byte, blobBytes)},
	}
	path := filepath.Join(b.TempDir(), "model")
	b.SetBytes(blobBytes + 4*weights)
	for b.Loop() {
		require.NoError(b, modelfile.Write(path, true, f))
		_, err := modelfile.Read(path, f.Kind)
		require.NoError(b, err)
	}
}
