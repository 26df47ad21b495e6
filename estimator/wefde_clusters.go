package estimator

import (
	"context"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// Dependence between features is quadratic in a site's traces, and judged on at most this many sites and traces of each.
const (
	dependenceSites  = 100
	dependenceTraces = 50
)

// kernels has one row per trace: the kernel between it and each trace of its site, for one feature, scaled to sum to 1.
type kernels struct {
	rows [][]float64
	// own is the feature's mutual information with itself.
	own float64
}

func newKernels(sites samples, j int) kernels {
	var k kernels
	used := min(len(sites), dependenceSites)
	for c := range used {
		rows := sites[c*len(sites)/used]
		values := column(rows[:min(len(rows), dependenceTraces)], j)
		plain, robust := spreads(values)
		width := 0.9 * min(plain, robust) * math.Pow(float64(len(values)), -0.2)
		if width == 0 {
			width = 0.1
		}
		for _, x := range values {
			row := make([]float64, len(values))
			for i, value := range values {
				if z := (value - x) / width; math.Abs(z) < kernelReach {
					row[i] = math.Exp(-z * z / 2)
				}
			}
			floats.Scale(1/floats.Sum(row), row)
			k.rows = append(k.rows, row)
		}
	}
	k.own = k.information(k)
	return k
}

// information is H(a) + H(b) − H(a, b) within the sites. The bandwidths cancel, and the joint kernel is the product of the two.
func (k kernels) information(other kernels) (sum float64) {
	for i, row := range k.rows {
		sum += math.Log(float64(len(row)) * floats.Dot(row, other.rows[i]))
	}
	return sum / float64(len(k.rows))
}

// dependence is 1 for features that say the same, and near 0 for independent ones.
func (k kernels) dependence(other kernels) float64 {
	const noise = 1e-9
	if larger := max(k.own, other.own); larger > noise {
		return k.information(other) / larger
	}
	return 0 // both are constant within each site
}

// clusterFeatures goes down the ranking, drops redundant features, and joins the others where a chain of dependences links them.
func clusterFeatures(ctx context.Context, sites samples, ranked []int) ([][]int, error) {
	var clusters [][]int
	kept := make(map[int]kernels)
	for _, j := range ranked {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if len(kept) == wefdeKept {
			break
		}
		candidate, dependences, strongest := newKernels(sites, j), make(map[int]float64), 0.0
		for other, k := range kept {
			dependences[other] = candidate.dependence(k)
			strongest = max(strongest, dependences[other])
		}
		if strongest > redundantAbove {
			continue
		}
		kept[j] = candidate
		joined := []int{j}
		clusters = slices.DeleteFunc(clusters, func(cluster []int) bool {
			linked := slices.ContainsFunc(cluster, func(other int) bool { return dependences[other] > dependentAbove })
			if linked {
				joined = append(joined, cluster...)
			}
			return linked
		})
		clusters = append(clusters, joined)
	}
	return clusters, nil
}
