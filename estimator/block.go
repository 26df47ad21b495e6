package estimator

import (
	"math"
	"slices"
)

// bfloat16Error bounds the relative error of a result that was rounded to bfloat16.
const bfloat16Error = 1.0 / 255

// block is a span of points, centred and laid out for a product.
type block struct {
	span
	points []point
	width  int
	values []float32
	// norms has each row's squared length. In float32, norms[i] + norms[j] − 2·product is within slack[i] + slack[j] of the distance.
	norms, slack []float64
	// rounding is the most that a row moves when the product rounds it, as a share of its length.
	rounding float64
	// integers is filled only if the space has no Product.
	integers
}

// load fills the block, unless it holds that span already. panel is for [integers.round].
func (b *block) load(s *space, from *points, rows span, panel int) {
	if b.span == rows {
		return
	}
	b.span, b.points, b.width, b.rounding = rows, from.list[rows.start:rows.end], len(s.centre), 0
	b.values, b.norms, b.slack = resized(b.values, rows.len()*b.width), resized(b.norms, rows.len()), resized(b.slack, rows.len())
	// Twice the worst case of a float32 sum, with room for centring, for the screen's own arithmetic and for underflow.
	relative, absolute := float64(b.width+16)*0x1p-23, 0x1p-100
	for i, p := range b.points {
		row, centre := b.row(i)[:len(p.row)], s.centre[:len(p.row)]
		var norm float64
		for j, value := range p.row {
			x := float64(float64(value)*p.factor) - centre[j]
			row[j], norm = float32(x), norm+x*x
		}
		b.norms[i], b.slack[i] = norm, relative*norm+absolute
		if p.factor == 0 {
			b.slack[i]++ // a row without a direction lies 1 further from the others than its zeros say
		}
		if s.bfloat16() && norm > 0 {
			b.rounding = max(b.rounding, math.Sqrt(squaredRounding(row)/norm))
		}
	}
	if s.Product == nil {
		b.rounding = integerRounding(b.width)
		b.round(b, panel)
	}
}

func (b *block) row(i int) []float32 { return b.values[i*b.width:][:b.width] }

// squaredRounding returns how far the row is from the nearest row of bfloat16. Measuring it halves the worst-case bound.
func squaredRounding(row []float32) (sum float64) {
	for _, x := range row {
		d := float64(x - math.Float32frombits((math.Float32bits(x)+0x8000)&^0xffff))
		sum += d * d
	}
	return sum
}

func resized[T any](buffer []T, n int) []T { return slices.Grow(buffer[:0], n)[:n] }

// pair is two points, and what is known so far of their distance.
type pair struct {
	a, b      *point
	low, high float64
}

// settle replaces the bounds with the distance itself.
func (p *pair) settle() {
	if p.low != p.high {
		p.low = distance(p.a, p.b)
		p.high = p.low
	}
}
