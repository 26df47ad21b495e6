package pickle

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const fixtures = "../../testdata/dataset/"

func TestReadStateDict(t *testing.T) {
	tensors, err := ReadStateDict(fixtures + "torch/views.pth")
	require.NoError(t, err)
	pair := Tensor{[]int{2}, []float32{0.5, -2}}
	assert.Equal(t, map[string]Tensor{
		"model.scale": {[]int{1}, []float32{1.5}},
		"matrix":      {[]int{3, 4}, []float32{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11}},
		"transposed":  {[]int{4, 3}, []float32{0, 4, 8, 1, 5, 9, 2, 6, 10, 3, 7, 11}},
		"window":      {[]int{2, 2}, []float32{5, 7, 9, 11}},
		"broadcast":   {[]int{2, 2}, []float32{8, 9, 8, 9}},
		"empty":       {[]int{0, 2}, []float32{}},
		"count":       {[]int{}, []float32{-7}},
		"half":        pair,
		"brain":       pair,
		"double":      pair,
	}, tensors)
}

func TestReadStateDictNamesOtherFiles(t *testing.T) {
	for name, want := range map[string]string{
		"torch/module.pth":   "holds a torch.nn.modules.activation.ReLU, not only tensors; save model.state_dict()",
		"torch/tensor.pth":   "no dict of tensors",
		"torch/huge.pth":     "shape [1048576 1048576] is more than a file of this size can hold",
		"times/float16.npz":  "not a PyTorch checkpoint",
		"written/matrix.npy": "not a checkpoint from PyTorch 1.6 or later",
	} {
		_, err := ReadStateDict(fixtures + name)
		require.ErrorContains(t, err, name)
		require.ErrorContains(t, err, want)
	}
	_, err := ReadStateDict(fixtures + "missing.pth")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

// twoFloats describes a tensor of two values at offset 0 of a storage of two.
const twoFloats = "(dVw\nctorch._utils\n_rebuild_tensor_v2\n((Vstorage\nctorch\nFloatStorage\nV0\nVcpu\nI2\ntQI0\n(I2\nt(I1\nttRs."

func checkpointOf(t *testing.T, program string) []byte {
	t.Helper()
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for name, content := range map[string]string{"m/data.pkl": program, "m/data/0": "\x3f\x80\x00\x00\x40\x00\x00\x00", "m/byteorder": "big"} {
		member, err := w.CreateHeader(&zip.FileHeader{Name: name})
		require.NoError(t, err)
		_, err = member.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, w.Close())
	return file.Bytes()
}

func TestViewsStayInsideTheirStorage(t *testing.T) {
	tensors, err := readCheckpoint(checkpointOf(t, twoFloats))
	require.NoError(t, err)
	assert.Equal(t, []float32{1, 2}, tensors["w"].Data)

	for want, change := range map[string][2]string{
		"strides [1] reaches outside":  {"QI0", "QI1"},
		"strides [-1] reaches outside": {"(I1", "(I-1"},
		"declares 999999999 values":    {"cpu\nI2", "cpu\nI999999999"},
		"has no data/7":                {"V0", "V7"},
	} {
		_, err := readCheckpoint(checkpointOf(t, strings.Replace(twoFloats, change[0], change[1], 1)))
		require.ErrorContains(t, err, want)
	}
}

func FuzzCheckpoint(f *testing.F) {
	f.Add(twoFloats)
	f.Fuzz(func(t *testing.T, program string) {
		tensors, err := readCheckpoint(checkpointOf(t, program))
		assert.Equal(t, err == nil, len(tensors) > 0)
	})
}
