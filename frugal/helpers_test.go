package frugal

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/libtorch/torchtest"
)

func TestMain(m *testing.M) { torchtest.Main(m) }

// tiny returns a config that trains in about a second.
func tiny() Config {
	return Config{
		Data:        dataset.Synthetic(dataset.SyntheticConfig{Sites: 4, Visits: 20, MeanCells: 300}),
		InputLength: 600, ClassifierEpochs: 8, ClassifierBatch: 16, EncoderEpochs: 3, GoodsampleSize: 16, Hidden: 16, Passes: 1,
		Compute: Compute{Threads: 2},
	}
}

func stream(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func untrainedAgent(t *testing.T, cfg Config) *Agent {
	t.Helper()
	agent, err := newAgent(&cfg)
	require.NoError(t, err)
	return agent
}

// savedBytes returns the agent's file, as a string so that a failed comparison stays cheap to report.
func savedBytes(t *testing.T, agent *Agent) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "agent")
	require.NoError(t, agent.Save(path, false))
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

// dummyShare returns the share of the dummies that stand before a real cell whose index is from from to to − 1.
func dummyShare(traces dataset.Set, from, to int) float64 {
	var inside, all float64
	for _, trace := range traces {
		cell := 0
		for _, dummy := range trace.Dummy {
			if !dummy {
				cell++
			} else if all++; cell >= from && cell < to {
				inside++
			}
		}
	}
	return inside / all
}
