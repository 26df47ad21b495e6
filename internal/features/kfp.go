package features

import (
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/numeric"
)

// KFPWidth is the number of features that KFP returns.
const KFPWidth = 175

// KFP returns the features of k-fingerprinting (Hayes and Danezis, USENIX Security 2016), in the order of its code.
func KFP(t dataset.Trace) []float32 {
	in, out, all := splitCells(t)

	var gaps []float64
	inGaps, outGaps, allGaps := in.gapStats(), out.gapStats(), all.gapStats()
	for i := range allGaps {
		gaps = append(gaps, inGaps[i], outGaps[i], allGaps[i])
	}
	quartiles := slices.Concat(in.quartiles(), out.quartiles(), all.quartiles())
	counts := []float64{in.count(), out.count(), all.count()}

	var endCounts []float64
	for _, end := range ends(t.Directions) {
		endCounts = append(endCounts, float64(len(end))-outgoing(end), outgoing(end))
	}

	concentration, rate := denseSeries(outgoingPerRun(t.Directions, 20)), perSecond(all.times)
	c, r := concentration.summary(), rate.summary()
	outMean, outStd := meanStd(out.positions)
	inMean, inStd := meanStd(in.positions)
	concentrationSums, rateSums := concentration.sliceSums(70), rate.sliceSums(20)

	const tail = 32
	return numeric.Convert[float32](padded(slices.Concat(
		gaps, quartiles, counts, endCounts,
		[]float64{c.std, c.mean, r.mean, r.std},
		[]float64{outMean, inMean, outStd, inStd},
		[]float64{c.median, r.median, r.min, r.max, c.max, in.count() / max(1, all.count()), out.count() / max(1, all.count())},
		concentrationSums, rateSums,
		[]float64{floats.Sum(concentrationSums), floats.Sum(rateSums), floats.Sum(gaps), floats.Sum(quartiles), floats.Sum(counts)},
		concentration.head(tail), rate.head(tail),
	), KFPWidth))
}
