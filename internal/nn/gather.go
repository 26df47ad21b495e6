package nn

import "github.com/frugal-wf/frugal/internal/cgo"

// gather returns the listed rows of table, and zeros for padding. It takes over the list.
func gather(s *cgo.Scope, table cgo.Tensor, rows []int32) cgo.Tensor {
	tableRows := table.Shape()[0]
	var pads []int64
	for i, row := range rows {
		if row == padding {
			pads, rows[i] = append(pads, int64(i)), 0
		}
	}
	forward := func() cgo.Tensor {
		gathered := s.SelectRows(table, cgo.From(s, rows))
		if pads != nil {
			s.ZeroRowsInPlace(gathered, cgo.From(s, pads))
		}
		return gathered
	}
	// libtorch's own gradient would add a much-used row's thousands of terms one by one in bfloat16, and lose them.
	backward := func(grad cgo.Tensor) []cgo.Tensor {
		for _, i := range pads {
			rows[i] = padding
		}
		readers, bounds := readersOfRows(rows, tableRows)
		return []cgo.Tensor{s.SumRows(s.Contiguous(grad), cgo.From(s, readers), cgo.From(s, bounds))}
	}
	return s.Custom([]cgo.Tensor{table}, forward, backward)
}

// readersOfRows inverts a list of rows: row r stands at the places readers[bounds[r]:bounds[r+1]].
func readersOfRows(rows []int32, tableRows int) (readers, bounds []int32) {
	next := make([]int32, tableRows+2)
	for _, row := range rows {
		if row != padding {
			next[row+2]++
		}
	}
	for i := 1; i < len(next); i++ {
		next[i] += next[i-1]
	}
	readers = make([]int32, next[tableRows+1])
	for place, row := range rows {
		if row != padding {
			readers[next[row+1]] = int32(place)
			next[row+1]++
		}
	}
	return readers, next[:tableRows+1]
}
