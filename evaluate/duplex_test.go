package evaluate

import (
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
