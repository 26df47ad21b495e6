package demo

import (
	"log/slog"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/frugal"
	"github.com/frugal-wf/frugal/internal/libtorch/torchtest"
)

func TestMain(m *testing.M) { torchtest.Main(m) }

func TestTheDemoShowsThatRetrainingUndoesTheDefence(t *testing.T) {
	result, err := Run(t.Context(), Options{Sites: 5, Compute: frugal.Compute{Threads: 1}, Logger: slog.New(slog.DiscardHandler)})
	require.NoError(t, err)
	require.Len(t, result.Defenses, 4)
	none, agent := result.Defenses[0], result.Defenses[1]
	assert.Equal(t, []string{"none", "frugal"}, []string{none.Name, agent.Name})
	assert.Greater(t, none.FixedAccuracy, 0.85)
	assert.InDelta(t, 0.3, agent.BandwidthOverhead, 0.003)
	assert.Less(t, agent.FixedAccuracy, none.FixedAccuracy-0.3)
	assert.Greater(t, agent.RetrainedAccuracy, agent.FixedAccuracy+0.2)
}
