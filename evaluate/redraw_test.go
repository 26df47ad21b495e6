package evaluate

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

type countedDraws struct {
	defenses.Random
	calls *int
}

func (c countedDraws) Defend(ctx context.Context, traces dataset.Set, draw defenses.Draw) (dataset.Set, error) {
	*c.calls++
	return c.Random.Defend(ctx, traces, draw)
}

func TestARememberedDrawIsMadeOnceAndComesBackWhole(t *testing.T) {
	plain, calls := defenses.Random{Overhead: 2}, 0
	d := remembered{countedDraws{plain, &calls}, "random", &draws{}, 1}
	traces := append(sites(3, 20), dataset.Trace{Name: "empty", Site: "0"})
	for range 2 {
		for _, set := range []dataset.Set{traces, traces[1:]} {
			for _, draw := range []defenses.Draw{{}, {Copy: 1}, {Seed: 1}} {
				want, err := plain.Defend(t.Context(), set, draw)
				require.NoError(t, err)
				got, err := d.Defend(t.Context(), set, draw)
				require.NoError(t, err)
				assert.Equal(t, want, got)
			}
		}
	}
	assert.Equal(t, 6, calls)
}
