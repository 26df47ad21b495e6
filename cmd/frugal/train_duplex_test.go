package main

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/frugal/duplex"
	"github.com/frugal-wf/frugal/internal/settings"
	"github.com/frugal-wf/frugal/online"
)

func TestTrainDuplexThatNeverDelays(t *testing.T) {
	data, model := syntheticFolder(t), filepath.Join(t.TempDir(), "model")
	result := succeedJSON(t, trainArgs(data, model, "--defense duplex --overhead 9 --delay 0 --policy-updates 2 --threads 1")...)
	assert.Subset(t, result, map[string]any{"defense": "duplex", "within_budget": true, "updates": 2.0})
	defended := succeedJSON(t, defendArgs(data, model, t.TempDir())...)
	assert.InEpsilon(t, result["bandwidth_overhead"], defended["bandwidth_overhead"], 0.3)
	assert.InDelta(t, 0, defended["mean_delay_seconds"], 1e-9)
}

func TestTrainDuplexRemovesItsCheckpointAndRefusesAnother(t *testing.T) {
	dir := t.TempDir()
	args := onStoredTraces(t, "train --defense duplex --overhead 9 --delay 0 --policy-updates 1 --out FILE --force", filepath.Join(dir, "model"))
	succeed(t, append(args, "--checkpoint-every", "1ns")...)
	assert.Len(t, contents(t, dir), 1, "the checkpoint was left behind")
	assert.Contains(t, fail(t, append(args, "--checkpoint", storedCopy(t, "duplex-checkpoint-v1.model", slices.Clone))...), "overhead 10, not 9")
	assert.Contains(t, fail(t, onStoredTraces(t, "train --defense palette --out OUT --checkpoint FILE", dir)...), "FRUGAL's agent or duplex")
}

func TestEveryDuplexSettingIsDocumented(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "duplex.md"))
	require.NoError(t, err)
	for _, setting := range append(settings.Of(&duplex.Config{}), settings.Of(&online.DuplexRules{})...) {
		assert.Contains(t, string(manual), "`--"+setting.Name()+"` | "+setting.Default()+" |")
	}
}
