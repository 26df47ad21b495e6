package estimator

import (
	"context"
	"math"
	"sync"

	"github.com/frugal-wf/frugal/internal/parallel"
)

// tally is what one point learns from the points of the other set. The order in which it meets them must not matter.
type tally[T any] interface {
	*T
	// Reach is the distance beyond which no point matters. It never grows.
	Reach() float64
	// Meet takes note of a point that may be within reach.
	Meet(p *pair, k kin)
	// Fork returns a tally with the same reach that has met nothing, and Merge adds what that one has met since.
	Fork() T
	Merge(fork *T)
}

const maxTileColumns = 1024

// tile is a part of the distance matrix.
type tile struct{ a, b span }

// tiles cuts a part of the matrix into pieces that are large enough for a product's full speed, and hold a few megabytes.
func (s *space) tiles(a, b span) (tiles []tile) {
	size := min(max(1<<21/len(s.centre), 16), maxTileColumns)
	for i := a.start; i < a.end; i += 2 * size {
		for j := b.start; j < b.end; j += size {
			tiles = append(tiles, tile{span{i, min(i+2*size, a.end)}, span{j, min(j+size, b.end)}})
		}
	}
	return tiles
}

// sweep has the points of each tile meet, in both directions, from one product.
// If a and b are the same set, each pair meets once and no point meets itself.
func sweep[T any, P tally[T]](ctx context.Context, s *space, a, b *points, tiles []tile, ofA, ofB []T, progress func(done, total int)) error {
	var mutex sync.Mutex
	done := 0
	workers := make([]sweeper[T, P], min(len(tiles), parallel.Threads(s.Threads)))
	return parallel.ForWorkers(ctx, len(tiles), s.Threads, func(worker, i int) error {
		w, t := &workers[worker], tiles[i]
		w.space, w.sameSet = s, a == b
		w.a.load(s, a, t.a, kernelRows)
		w.b.load(s, b, t.b, panelColumns)

		mutex.Lock()
		w.a.fork(ofA)
		w.b.fork(ofB)
		mutex.Unlock()

		if err := w.meet(); err != nil {
			return err
		}

		mutex.Lock()
		defer mutex.Unlock()
		w.a.merge(ofA)
		w.b.merge(ofB)
		if done++; progress != nil {
			progress(done, len(tiles))
		}
		return nil
	})
}

// side is a block with its own tallies.
type side[T any, P tally[T]] struct {
	block
	tallies []T
	gates
}

func (s *side[T, P]) fork(all []T) {
	s.tallies = resized(s.tallies, s.len())
	for i := range s.tallies {
		s.tallies[i] = P(&all[s.start+i]).Fork()
	}
}

func (s *side[T, P]) merge(all []T) {
	for i := range s.tallies {
		P(&all[s.start+i]).Merge(&s.tallies[i])
	}
}

// setGates allows for products whose error is the given share of the norms, beyond float32's.
func (s *side[T, P]) setGates(share float64) {
	s.offsets, s.floors = resized(s.offsets, s.len()), resized(s.floors, s.len())
	for i := range s.len() {
		offset := (s.norms[i]*(1-share) - s.slack[i]) / 2
		s.offsets[i], s.floors[i] = float32(offset), float32(offset-P(&s.tallies[i]).Reach()/2)
	}
}

// sweeper holds the buffers of one goroutine.
type sweeper[T any, P tally[T]] struct {
	space    *space
	sameSet  bool
	a, b     side[T, P]
	products []float32
	passed   []int
	pair     pair
	// Beyond float32's error, a product is off by inputError·|a|·|b| from rounded rows, and by outputError of itself.
	inputError, outputError float64
}

// meet multiplies the two sides, and scans the products.
func (w *sweeper[T, P]) meet() error {
	a, b := &w.a, &w.b
	w.inputError, w.outputError = (1+a.rounding)*(1+b.rounding)-1, 0
	if w.space.bfloat16() {
		w.outputError = bfloat16Error
	}
	// 2·|a|·|b| is at most the sum of the norms.
	share := (1+w.inputError)*(1+w.outputError) - 1
	a.setGates(share)
	b.setGates(share)

	if w.space.Product == nil {
		w.multiplyIntegers()
		return nil
	}
	w.products = resized(w.products, a.len()*b.len())
	if err := w.space.Product.Multiply(w.products, a.values, b.values, a.width); err != nil {
		return err
	}
	w.scan(span{0, a.len()}, span{0, b.len()}, b.len())
	return nil
}

// scan has the pairs of some rows and columns meet, if they pass a gate. Their products' rows are stride apart.
func (w *sweeper[T, P]) scan(rows, columns span, stride int) {
	s, a, b, p := w.space, &w.a, &w.b, &w.pair
	g := gates{b.offsets[columns.start:], b.floors[columns.start:]}
	for i := rows.start; i < rows.end; i++ {
		products, site := w.products[(i-rows.start)*stride:][:columns.len()], a.points[i].site
		w.passed = g.screen(w.passed[:0], products, a.offsets[i], a.floors[i])
		for _, column := range w.passed {
			j, product := columns.start+column, float64(products[column])
			if w.sameSet && b.start+j <= a.start+i {
				continue
			}
			norms := a.norms[i] + b.norms[j]
			slack := a.slack[i] + b.slack[j] + w.inputError*norms + 2*w.outputError*math.Abs(product)
			p.a, p.b, p.low, p.high = &a.points[i], &b.points[j], norms-2*product-slack, norms-2*product+slack
			P(&a.tallies[i]).Meet(p, s.kin(site, b.points[j].site))
			P(&b.tallies[j]).Meet(p, s.kin(b.points[j].site, site))
		}
	}
}
