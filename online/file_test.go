package online

import (
	"encoding/json"
	"io/fs"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/modelfile"
)

func TestAFileGivesTheSameDefence(t *testing.T) {
	open := savedModels(t)
	for _, m := range allModels(t) {
		loaded, err := open(m.Name(), "")
		require.NoError(t, err)
		assert.Equal(t, m, loaded)
	}
}

func TestFilesAreNeitherReplacedNorMistaken(t *testing.T) {
	path := filepath.Join(t.TempDir(), "model")
	require.NoError(t, testPalette(t).Save(path, false))
	require.ErrorIs(t, testFrugal(t).Save(path, false), fs.ErrExist)
	_, err := LoadSurakav(path)
	assert.ErrorContains(t, err, `kind "palette", but kind "surakav" is needed`)
}

// The checksum stops accidents. These files have a good one, as they would after being edited in Python.
func TestImpossibleContentIsRefused(t *testing.T) {
	var catalogue defenses.Catalogue
	AddTo(&catalogue)
	for _, m := range allModels(t) {
		path, edited := filepath.Join(t.TempDir(), "model"), filepath.Join(t.TempDir(), "edited")
		require.NoError(t, m.Save(path, false))
		original, err := modelfile.Read(path, m.Name())
		require.NoError(t, err)
		refuses := func(what string, edit func(f *modelfile.File)) {
			file := original
			file.Tensors = maps.Clone(file.Tensors)
			edit(&file)
			require.NoError(t, modelfile.Write(edited, true, file))
			_, err := catalogue.Open(edited)
			assert.ErrorContains(t, err, edited+": not a valid "+m.Name()+" model", what)
		}
		for name, tensor := range original.Tensors {
			refuses("no "+name, func(f *modelfile.File) { delete(f.Tensors, name) })
			refuses("empty "+name, func(f *modelfile.File) { f.Tensors[name] = modelfile.Tensor{Shape: []int{0}} })
			for _, value := range []float64{math.NaN(), math.Inf(1)} {
				refuses("not finite "+name, func(f *modelfile.File) {
					f.Tensors[name] = modelfile.Tensor{Shape: tensor.Shape, Data: slices.Repeat([]float32{float32(value)}, len(tensor.Data))}
				})
			}
		}
		for _, config := range []string{"null", "[]", `{"overhead":99,"lookahead":-1,"epoch":-1,"generator":{"noise":-1}}`} {
			refuses(config, func(f *modelfile.File) { f.Config = json.RawMessage(config) })
		}
	}
}
