package attacks

import (
	"os"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
)

// benchmarkTraces are synthetic, unless FRUGAL_TRACES names a data set.
func benchmarkTraces(b *testing.B) dataset.Set {
	path := os.Getenv("FRUGAL_TRACES")
	if path == "" {
		return dataset.Synthetic(dataset.SyntheticConfig{Sites: 16, Visits: 32, MeanCells: 1800})
	}
	traces, err := dataset.Load(b.Context(), path)
	require.NoError(b, err)
	return traces
}

func BenchmarkAttacks(b *testing.B) {
	traces := benchmarkTraces(b)
	for _, name := range Names() {
		cfg := Config{Data: traces, Attack: name, Epochs: 1, Validation: new(0.0)}
		b.Run(name+"/train", func(b *testing.B) {
			var rate float64
			for b.Loop() {
				rate = train(b, cfg).Report().TracesPerSecond
			}
			b.ReportMetric(rate, "traces/s")
		})
		b.Run(name+"/test", func(b *testing.B) {
			few := cfg
			few.Data = firstPerSite(traces, 1)
			model := train(b, few)
			for b.Loop() {
				test(b, model, traces)
			}
			b.ReportMetric(float64(b.N*len(traces))/b.Elapsed().Seconds(), "traces/s")
		})
	}
}
