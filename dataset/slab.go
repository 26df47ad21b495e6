package dataset

// slab cuts the slices of many traces from large blocks. Page faults are most of the time that a large set takes to
// load, and a block can have huge pages that another core maps ahead. The zero value is ready.
type slab[T Direction | float64] struct {
	free []T
	// given counts the elements so far. A small set gets no block, so that it holds no more memory than it needs.
	given int
}

// make returns n zeros, with no capacity beyond them.
func (s *slab[T]) make(n int) []T {
	const smallSet, blockLength = 1 << 20, 1 << 22
	if s.given += n; s.given < smallSet || n == 0 || n > blockLength/16 {
		return make([]T, n)
	}
	if n > len(s.free) {
		s.free = make([]T, min(s.given, blockLength))
		prepare(asBytes(s.free))
	}
	cut := s.free[:n:n]
	s.free = s.free[n:]
	return cut
}

func (s *slab[T]) clone(values []T) []T {
	clone := s.make(len(values))
	copy(clone, values)
	return clone
}
