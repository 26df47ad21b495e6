package transport

import (
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/online"
)

func TestAnIDFollowsTheSettingsAndTheModelsContent(t *testing.T) {
	assert.Equal(t, "front", open(t, "front:").ID)
	assert.Equal(t, "front:n=5,wmin=2", open(t, "front:wmin = 2, n=5").ID)

	id := func(prefix string, seed uint64) string {
		traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 2, Visits: 1})
		model, err := online.BuildFrugal(t.Context(), defenses.Random{Overhead: 0.3}, traces, defenses.Draw{Seed: seed})
		require.NoError(t, err)
		path := filepath.Join(t.TempDir(), "model")
		require.NoError(t, model.Save(path, false))
		d, err := Open(catalogue(), prefix+path)
		require.NoError(t, err)
		return d.ID
	}
	preset, err := Open(catalogue(), "duplex")
	require.NoError(t, err)
	assert.Regexp(t, `^duplex:weights=sha256-[0-9a-f]{32}$`, preset.ID)
	assert.Regexp(t, `^frugal-online:model=sha256-[0-9a-f]{32}$`, id("", 1))
	assert.Equal(t, id("", 1), id("frugal-online:model=", 1))
	assert.NotEqual(t, id("", 1), id("", 2))
	assert.NotEqual(t, id("", 1), id("frugal-online:profile=pooled,model=", 1))
}
