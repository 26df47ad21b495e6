package evaluate

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDuplexIsAPresetUnlessItIsGivenSettings(t *testing.T) {
	cfg := quick(t, "duplex", "duplex:preset=lean", "duplex:delay=0,overhead=0.1,policy-updates=1")
	cfg.Data = sites(4, 10)
	r := mustRun(t, cfg)
	about := map[NoticeKind][]string{}
	for _, notice := range r.Notices {
		about[notice.Kind] = append(about[notice.Kind], notice.Defense)
	}
	assert.Equal(t, cfg.Defenses[:2], about[TrainedElsewhere])
	assert.Equal(t, cfg.Defenses[2:], about[DefenseFailed], "one update cannot meet this budget")
	assert.Zero(t, *r.Defenses[2].MeanDelaySeconds)

	cfg.Defenses = []string{"duplex:delay=0,max-wait=5"}
	_, err := Run(t.Context(), cfg)
	require.ErrorContains(t, err, "must both be 0")
}

func TestDuplexKeepsACheckpointUntilItsJobIsDone(t *testing.T) {
	cfg := quick(t, "duplex:delay=0,overhead=0.1,policy-updates=3")
	cfg.Data, cfg.Jobs = sites(4, 10), 1
	checkpoints := func() []string {
		paths, err := filepath.Glob(filepath.Join(cfg.Dir, "duplex-*.checkpoint"))
		require.NoError(t, err)
		return paths
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	cfg.Progress = func(float64) { cancel() }
	_, err := Run(ctx, cfg)
	require.ErrorIs(t, err, context.Canceled)
	assert.Len(t, checkpoints(), 1)

	mustRun(t, cfg)
	assert.Empty(t, checkpoints())
}
