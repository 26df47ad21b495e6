package nn

import "math/bits"

// padding stands in a list of row numbers for a position outside the sequence, which reads as zeros.
const padding = -1

// layout maps the positions of a batch of equally long sequences to the rows of a table.
type layout struct {
	length int
	// heads lists each sequence's rows up to where it stops differing from the blank trace.
	// The last entry is the blank trace itself, in full.
	heads [][]int32
	// cells is set while a position's row is a function of a window of input cells.
	cells *cellWindow
}

func (l *layout) traces() int    { return len(l.heads) - 1 }
func (l *layout) blank() []int32 { return l.heads[l.traces()] }

// appendRows appends the rows at positions from to to − 1 of a sequence.
func (l *layout) appendRows(rows []int32, sequence, from, to int) []int32 {
	for ; from < min(0, to); from++ {
		rows = append(rows, padding)
	}
	for _, source := range [][]int32{l.heads[sequence], l.blank()} {
		if end := min(len(source), to); from < end {
			rows, from = append(rows, source[from:end]...), end
		}
	}
	for ; from < to; from++ {
		rows = append(rows, padding)
	}
	return rows
}

// uses counts the positions of the batch that read each row.
func (l *layout) uses(rows int) []float32 {
	counts := make([]int32, rows)
	endingAt := make([]int32, l.length+1)
	for _, head := range l.heads[:l.traces()] {
		for _, row := range head {
			counts[row]++
		}
		endingAt[len(head)]++
	}
	var ended int32
	for position, row := range l.blank() {
		ended += endingAt[position]
		counts[row] += ended
	}
	uses := make([]float32, rows)
	for row, count := range counts {
		uses[row] = float32(count)
	}
	return uses
}

// Window is the geometry of a convolution or a pooling. A Stride or Dilation of zero means one.
type Window struct {
	Kernel, Stride, Dilation int
	// PadLeft and PadRight are the zeros added before and after the sequence.
	PadLeft, PadRight int
}

func (w Window) stride() int   { return max(w.Stride, 1) }
func (w Window) dilation() int { return max(w.Dilation, 1) }
func (w Window) span() int     { return (w.Kernel-1)*w.dilation() + 1 }

// Length returns the number of outputs for a sequence of the given length; zero if it is too short.
func (w Window) Length(input int) int {
	return max(0, (input+w.PadLeft+w.PadRight-w.span()+w.stride())/w.stride())
}

// after returns an unfilled layout for w's outputs, each head just long enough to cover what its input's head affects.
func (l *layout) after(w Window) *layout {
	out := &layout{length: w.Length(l.length), heads: make([][]int32, len(l.heads))}
	for i, head := range l.heads[:l.traces()] {
		out.heads[i] = make([]int32, min(out.length, ceilDiv(len(head)+w.PadLeft, w.stride())))
	}
	out.heads[l.traces()] = make([]int32, out.length)
	return out
}

// pack lays the padded sequences end to end, so that one long unpadded pass of w yields all their outputs.
// It returns the input rows in that order, and where the outputs will be. Outputs that straddle a seam go unused.
func (l *layout) pack(w Window) (rows []int32, out *layout) {
	out = l.after(w)
	seam, outputs := (w.span()-1)/w.stride(), 0
	for _, head := range out.heads {
		outputs += len(head) + seam
	}
	rows = make([]int32, 0, roundUp(outputs)*w.stride())
	for i, head := range out.heads {
		first := len(rows) / w.stride()
		for position := range head {
			head[position] = int32(first + position)
		}
		rows = l.appendRows(rows, i, -w.PadLeft, (len(head)+seam)*w.stride()-w.PadLeft)
	}
	return rows[:cap(rows)], out
}

// roundUp keeps a number's five leading bits. libtorch compiles and caches a kernel for each size that it meets, so
// tables come in few sizes, at about 2 % of idle rows.
func roundUp(n int) int {
	step := 1 << max(bits.Len(uint(n))-5, 3)
	return ceilDiv(n, step) * step
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }
