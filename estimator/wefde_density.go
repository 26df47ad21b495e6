package estimator

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/frugal-wf/frugal/internal/parallel"
	"github.com/frugal-wf/frugal/internal/seed"
)

// kernelReach is the number of bandwidths beyond which a Gaussian kernel counts as zero.
const kernelReach = 6

func column(rows [][]float32, j int) []float64 {
	values := make([]float64, len(rows))
	for i, row := range rows {
		values[i] = float64(row[j])
	}
	return values
}

// spreads returns two estimates of the deviation: the plain one, and the one that the quartiles give.
func spreads(values []float64) (plain, robust float64) {
	sorted := slices.Sorted(slices.Values(values))
	if sorted[0] == sorted[len(sorted)-1] {
		return 0, 0
	}
	return stat.PopStdDev(sorted, nil),
		0.7413 * (stat.Quantile(0.75, stat.Empirical, sorted, nil) - stat.Quantile(0.25, stat.Empirical, sorted, nil))
}

// density is a site's Gaussian product-kernel estimate for some features.
type density struct {
	// columns has each feature's values, and widths its bandwidth.
	columns [][]float64
	widths  []float64
}

// fitDensity uses the rule of thumb for the bandwidths.
func fitDensity(rows [][]float32, features []int) density {
	var d density
	var plain []float64
	anyQuartiles := false
	for _, j := range features {
		values := column(rows, j)
		std, robust := spreads(values)
		d.columns, d.widths, plain = append(d.columns, values), append(d.widths, min(std, robust)), append(plain, std)
		anyQuartiles = anyQuartiles || robust > 0
	}
	if !anyQuartiles {
		d.widths = plain
	}
	for i := range d.widths {
		if d.widths[i] *= math.Pow(float64(len(rows)), -1/float64(4+len(features))); d.widths[i] == 0 {
			d.widths[i] = 0.001
		}
	}
	return d
}

// draw appends a random point of the density.
func (d density) draw(to []float64, rng *rand.Rand) []float64 {
	i := rng.IntN(len(d.columns[0]))
	for j, values := range d.columns {
		to = append(to, values[i]+d.widths[j]*rng.NormFloat64())
	}
	return to
}

// logAt leaves out the terms that depend only on the bandwidths and the number of traces. exponents is scratch.
func (d density) logAt(point, exponents []float64) float64 {
	exponents = exponents[:len(d.columns[0])]
	clear(exponents)
	for j, values := range d.columns {
		x, scale := point[j], 1/d.widths[j]
		for i, value := range values[:len(exponents)] {
			z := (value - x) * scale
			exponents[i] += z * z
		}
	}
	least, sum := floats.Min(exponents), 0.0
	for _, e := range exponents {
		if e-least < kernelReach*kernelReach {
			sum += math.Exp((least - e) / 2)
		}
	}
	return math.Log(sum) - least/2
}

func (d density) logScale() float64 {
	scale := -math.Log(float64(len(d.columns[0])))
	for _, width := range d.widths {
		scale -= math.Log(width)
	}
	return scale
}

func drawsPerSite(sites samples) int { return (wefdeDraws + len(sites) - 1) / len(sites) }

// singleLeak is the leak of feature j: the labels' entropy, less the mean entropy of the posterior at random points.
func singleLeak(sites samples, j int, rng *rand.Rand) float64 {
	densities := make([]density, len(sites))
	var points []float64
	constant := true
	for c, rows := range sites {
		densities[c] = fitDensity(rows, []int{j})
		for range drawsPerSite(sites) {
			points = densities[c].draw(points, rng)
		}
		constant = constant && !slices.ContainsFunc(densities[c].columns[0], func(x float64) bool { return x != float64(sites[0][0][j]) })
	}
	if constant {
		return 0
	}
	slices.Sort(points)
	// The posterior's entropy is log Σp − Σ p·log p / Σp, so two sums over the sites are enough.
	sums, weighted := make([]float64, len(points)), make([]float64, len(points))
	for _, d := range densities {
		d.along(points, func(i int, p float64) {
			sums[i] += p
			weighted[i] += p * math.Log(p)
		})
	}
	var entropy float64
	for i, sum := range sums {
		if sum > 0 {
			entropy += math.Log(sum) - weighted[i]/sum
		}
	}
	return max(0, math.Log2(float64(len(sites)))-entropy/float64(len(points))/math.Ln2)
}

// along reports a density of one feature at those of the ascending points where it is not zero. The density is smooth,
// so it is worked out only at a point and a quarter of a bandwidth further, and interpolated for the points between.
func (d density) along(points []float64, found func(i int, p float64)) {
	values, width, scale := slices.Sorted(slices.Values(d.columns[0])), d.widths[0], math.Exp(d.logScale())
	reach, step := kernelReach*width, width/4
	at := func(x float64) (sum float64) {
		var kernel float64
		for k, value := range values {
			if value > x+reach {
				break
			}
			if k == 0 || value != values[k-1] {
				z := (value - x) / width
				kernel = math.Exp(-z * z / 2)
			}
			sum += kernel
		}
		return sum * scale
	}
	for i := 0; i < len(points); {
		start := points[i]
		for len(values) > 0 && values[0] < start-reach {
			values = values[1:]
		}
		if len(values) == 0 {
			return
		}
		if values[0] > start+reach {
			skipped, _ := slices.BinarySearch(points[i:], values[0]-reach)
			i += max(1, skipped)
			continue
		}
		first := at(start)
		slope := (at(start+step) - first) / step
		for ; i < len(points) && points[i] <= start+step; i++ {
			if p := first + slope*(points[i]-start); p > 0 {
				found(i, p)
			}
		}
	}
}

// jointLeak is singleLeak for several clusters of features, which it takes to be independent within a site.
func jointLeak(ctx context.Context, sites samples, clusters [][]int, options Options) (float64, error) {
	densities, scales, largest := make([][]density, len(sites)), make([]float64, len(sites)), 0
	for c, rows := range sites {
		for _, cluster := range clusters {
			d := fitDensity(rows, cluster)
			densities[c], scales[c] = append(densities[c], d), scales[c]+d.logScale()
		}
		largest = max(largest, len(rows))
	}
	entropies := make([]float64, len(sites)*drawsPerSite(sites))
	err := parallel.For(ctx, len(entropies), options.Threads, func(i int) error {
		rng, posterior, scratch := seed.New(options.Seed, "wefde joint", i), slices.Clone(scales), make([]float64, largest)
		var point []float64
		for k, source := range densities[i%len(sites)] {
			point = source.draw(point[:0], rng)
			for c := range posterior {
				posterior[c] += densities[c][k].logAt(point, scratch)
			}
		}
		total := floats.LogSumExp(posterior)
		for c := range posterior {
			posterior[c] = math.Exp(posterior[c] - total)
		}
		entropies[i] = entropyBits(posterior)
		return nil
	})
	return max(0, math.Log2(float64(len(sites)))-stat.Mean(entropies, nil)), err
}
