package estimator

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// roundingProduct is what a processor with bfloat16 computes.
type roundingProduct struct{ admits bool }

func (p roundingProduct) BFloat16() bool { return p.admits }

func (roundingProduct) Multiply(out, a, b []float32, width int) error {
	round := func(values []float32) []float32 {
		for i, x := range values {
			bits := math.Float32bits(x)
			values[i] = math.Float32frombits((bits + 0x7fff + bits>>16&1) &^ 0xffff)
		}
		return values
	}
	err := goProduct{}.Multiply(out, round(slices.Clone(a)), round(slices.Clone(b)), width)
	round(out)
	return err
}

// plainNeighbours is the twin of search: every distance, and no screen.
func plainNeighbours(s *space, queries, references *points) (found []neighbours) {
	for _, query := range queries.list {
		var all, own []float64
		for _, reference := range references.list {
			if all = append(all, distance(&query, &reference)); reference.site == query.site {
				own = append(own, all[len(all)-1])
			}
		}
		slices.Sort(own)
		n := neighbours{radius: own[rossK-1], nearest: slices.Min(all)}
		for j, d := range all {
			k := s.kin(query.site, references.list[j].site)
			if d <= n.radius {
				n.within[k]++
			}
			if d == n.nearest {
				n.tied[k]++
			}
		}
		found = append(found, n)
	}
	return found
}

func TestSearchMatchesItsPlainTwin(t *testing.T) {
	changed := func(change func(x float32, rng *rand.Rand) float32) func(int, *rand.Rand) []float32 {
		return func(site int, rng *rand.Rand) []float32 {
			row := gaussian(5, 1)(site, rng)
			for j := range row {
				row[j] = change(row[j], rng)
			}
			return row
		}
	}
	for name, input := range map[string]struct {
		each int
		row  func(int, *rand.Rand) []float32
	}{
		"several tiles":   {350, gaussian(3, 1)},
		"wide":            {30, gaussian(301, 1)},
		"ties and zeros":  {100, changed(func(x float32, _ *rand.Rand) float32 { return 0.1 * float32(int(x)) })},
		"far from origin": {100, changed(func(x float32, _ *rand.Rand) float32 { return x + 1e6 })},
		"huge":            {100, changed(func(x float32, _ *rand.Rand) float32 { return x * 1e37 })},
		"tiny":            {100, changed(func(x float32, _ *rand.Rand) float32 { return x * 1e-42 })},
		"mixed scales": {100, changed(func(x float32, rng *rand.Rand) float32 {
			return x * float32(math.Pow(10, 8*rng.Float64()*rng.NormFloat64()))
		})},
	} {
		a, b := drawn(3, input.each, input.row)
		for _, distance := range []Distance{SquaredL2, Cosine} {
			s, sets, err := newSpace(Options{Distance: distance, Threads: 3}, MinTraces, a, b)
			require.NoError(t, err)
			want := [2][]neighbours{plainNeighbours(s, sets[0], sets[1]), plainNeighbours(s, sets[1], sets[0])}
			for _, s.Product = range []Product{s.Product, goProduct{}, roundingProduct{admits: true}} {
				views, err := s.search(t.Context(), sets[0], sets[1], nil)
				require.NoError(t, err)
				assert.True(t, slices.Equal(want[0], views[0].neighbours) && slices.Equal(want[1], views[1].neighbours),
					"%s, %s, %T", name, distance, s.Product)
			}
		}
	}
}

func TestThreadsAndTilesChangeNothing(t *testing.T) {
	// Zeros change no distance, but wide rows make small tiles.
	a, b := drawn(2, 60, gaussian(2, 1))
	want := estimate(t, a, b, Options{Threads: 1})
	for _, rows := range [][][]float32{a.Rows, b.Rows} {
		for i := range rows {
			rows[i] = append(rows[i], make([]float32, 40_000)...)
		}
	}
	assert.Equal(t, want, estimate(t, a, b, Options{Threads: 4}))
}

func TestTheRecheckIsWhatKeepsBFloat16Exact(t *testing.T) {
	a, b := drawn(3, 100, gaussian(20, 1))
	want := estimate(t, a, b, Options{})
	assert.Equal(t, want, estimate(t, a, b, Options{Product: roundingProduct{admits: true}}))
	assert.NotEqual(t, want, estimate(t, a, b, Options{Product: roundingProduct{}}))
}

func TestCurveSaysWhenMoreTracesWouldHelp(t *testing.T) {
	// Each site is 40 separate clusters, so 40 traces leave many unseen.
	clusters := func(site int, rng *rand.Rand) []float32 {
		return []float32{float32(site+5*rng.IntN(40)) + rng.Float32()/10}
	}
	a, b := drawn(5, 40, clusters)
	few := estimate(t, a, b, Options{})
	assert.False(t, few.Settled)
	require.Len(t, few.Points, 4)
	assert.Equal(t, Point{Traces: 400, References: 40, Figures: few.Figures}, few.Points[3])
	assert.Equal(t, 5, few.Points[0].References)
	assert.Greater(t, few.Points[0].BER, few.BER+0.1)

	a, b = drawn(5, 40, gaussian(1, 20))
	assert.True(t, estimate(t, a, b, Options{}).Settled)
	a, b = drawn(5, 10, gaussian(1, 20))
	assert.False(t, estimate(t, a, b, Options{}).Settled, "a flat curve on few traces shows little")
}

func TestErrorsNameTheCause(t *testing.T) {
	for want, damage := range map[string]func(a, b *Features, o *Options){
		`b.npz: row 4 (site "1") has NaN in column 1`:      func(_, b *Features, _ *Options) { b.Rows[4][1] = float32(math.NaN()) },
		`set 1: row 2 (site "2") has -Inf in column 0`:     func(a, _ *Features, _ *Options) { a.Rows[2][0] = float32(math.Inf(-1)) },
		`set 1: row 3 has 1 features, but row 0 has 2`:     func(a, _ *Features, _ *Options) { a.Rows[3] = a.Rows[3][:1] },
		`has 3 features in set 1, but 2 in b.npz`:          func(a, _ *Features, _ *Options) { *a, _ = drawn(3, 6, gaussian(3, 1)) },
		`b.npz: too few traces of site "2": it has 5, and`: func(_, b *Features, _ *Options) { b.Labels[2] = "0" },
		`set 1: too few traces of site "3": it has 0`:      func(_, b *Features, _ *Options) { *b, _ = drawn(4, 6, gaussian(2, 1)) },
		`18 rows but 17 labels`:                            func(a, _ *Features, _ *Options) { a.Labels = a.Labels[1:] },
		`set 1: it has no rows`:                            func(a, _ *Features, _ *Options) { *a = Features{} },
		`at least 2 sites`:                                 func(a, b *Features, _ *Options) { *a, *b = drawn(1, 6, gaussian(2, 1)) },
		`unknown distance "l1"`:                            func(_, _ *Features, o *Options) { o.Distance = "l1" },
		`the base rate is 5`:                               func(_, _ *Features, o *Options) { o.BaseRate = 5 },
		`out of memory`:                                    func(_, _ *Features, o *Options) { o.Product = failingProduct{} },
	} {
		a, b := drawn(3, 6, gaussian(2, 1))
		b.Name = "b.npz"
		var options Options
		damage(&a, &b, &options)
		_, err := Estimate(t.Context(), a, b, options)
		require.ErrorContains(t, err, want)
	}

	ctx, cancel := context.WithCancel(t.Context())
	a, b := drawn(3, 6, gaussian(2, 1))
	_, err := Estimate(ctx, a, b, Options{Progress: func(int, int) { cancel() }})
	require.ErrorIs(t, err, context.Canceled)
}

type failingProduct struct{ goProduct }

func (failingProduct) Multiply(_, _, _ []float32, _ int) error { return errors.New("out of memory") }

func BenchmarkEstimate(b *testing.B) {
	for _, rows := range []int{2000, 20_000} {
		b.Run(strconv.Itoa(rows), func(b *testing.B) {
			x, y := drawn(100, rows/100, gaussian(512, 0))
			for b.Loop() {
				_, err := Estimate(b.Context(), x, y, Options{})
				require.NoError(b, err)
			}
		})
	}
}
