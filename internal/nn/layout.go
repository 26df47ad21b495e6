package nn

import (
	"math/bits"

	"github.com/frugal-wf/frugal/internal/numeric"
)

// padding stands in a list of row numbers for a position outside the sequence, which reads as zeros.
const padding = -1

// layout maps the positions of a batch of equally long sequences to the rows of a table.
type layout struct {
	length int
	// runs lists, in order, the stretches where each sequence may differ from the blank trace.
	// The last entry is the blank trace itself, as one run.
	runs [][]run
	// cells is set while a position's row is a function of a window of input cells.
	cells *cellWindow
}

// run holds the rows of consecutive positions.
type run struct {
	start int
	rows  []int32
}

func (r run) end() int { return r.start + len(r.rows) }

// number gives the run consecutive rows.
func (r run) number(first int) {
	for position := range r.rows {
		r.rows[position] = int32(first + position)
	}
}

func (l *layout) traces() int    { return len(l.runs) - 1 }
func (l *layout) blank() []int32 { return l.runs[l.traces()][0].rows }

// all visits every run, the blank trace's too, with the number of its sequence.
func (l *layout) all(yield func(sequence int, r run) bool) {
	for sequence, runs := range l.runs {
		for _, r := range runs {
			if !yield(sequence, r) {
				return
			}
		}
	}
}

// size counts the positions in runs.
func (l *layout) size() (positions int) {
	for _, r := range l.all {
		positions += len(r.rows)
	}
	return positions
}

// appendRows appends the rows at positions from to to − 1 of a sequence.
func (l *layout) appendRows(rows []int32, sequence, from, to int) []int32 {
	take := func(source run, end int) {
		if end = min(end, source.end(), to); from < end {
			rows, from = append(rows, source.rows[from-source.start:end-source.start]...), end
		}
	}
	for ; from < min(0, to); from++ {
		rows = append(rows, padding)
	}
	blank := run{rows: l.blank()}
	for _, r := range l.runs[sequence] {
		take(blank, r.start)
		take(r, to)
	}
	take(blank, to)
	for ; from < to; from++ {
		rows = append(rows, padding)
	}
	return rows
}

// everyRow lists the rows at all positions of the batch.
func (l *layout) everyRow() []int32 {
	rows := make([]int32, 0, l.traces()*l.length)
	for sequence := range l.traces() {
		rows = l.appendRows(rows, sequence, 0, l.length)
	}
	return rows
}

// uses counts the positions of the batch that read each row.
func (l *layout) uses(rows int) []float32 {
	counts := make([]int32, rows)
	blankChange := make([]int32, l.length+1)
	for _, runs := range l.runs[:l.traces()] {
		for _, r := range runs {
			for _, row := range r.rows {
				counts[row]++
			}
			blankChange[r.start]--
			blankChange[r.end()]++
		}
	}
	blanks := int32(l.traces())
	for position, row := range l.blank() {
		blanks += blankChange[position]
		counts[row] += blanks
	}
	return numeric.Convert[float32](counts)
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

// seam is the number of outputs that would straddle two sequences laid end to end.
func (w Window) seam() int { return (w.span() - 1) / w.stride() }

// Length returns the number of outputs for a sequence of the given length; zero if it is too short.
func (w Window) Length(input int) int {
	return max(0, (input+w.PadLeft+w.PadRight-w.span()+w.stride())/w.stride())
}

// after returns an unfilled layout for w's outputs, whose runs cover what this one's affect.
func (l *layout) after(w Window) *layout {
	out := &layout{length: w.Length(l.length), runs: make([][]run, len(l.runs))}
	for sequence, runs := range l.runs[:l.traces()] {
		var spans spanList
		for _, r := range runs {
			first := ceilDiv(max(r.start+w.PadLeft-w.span()+1, 0), w.stride())
			spans = spans.add(first, min(out.length, ceilDiv(r.end()+w.PadLeft, w.stride())), w.seam())
		}
		out.runs[sequence] = spans.runs()
	}
	out.runs[l.traces()] = []run{{rows: make([]int32, out.length)}}
	return out
}

// spanList collects stretches of positions, from left to right.
type spanList []struct{ start, end int }

// add joins the stretch to the one before it, if no more than gap positions lie between them.
func (spans spanList) add(start, end, gap int) spanList {
	switch last := len(spans) - 1; {
	case start >= end:
	case last >= 0 && start <= spans[last].end+gap:
		spans[last].end = end
	default:
		spans = append(spans, struct{ start, end int }{start, end})
	}
	return spans
}

func (spans spanList) runs() []run {
	runs := make([]run, len(spans))
	for i, span := range spans {
		runs[i] = run{span.start, make([]int32, span.end-span.start)}
	}
	return runs
}

// pack lays the padded runs end to end, so that one long unpadded pass of w yields all their outputs.
// It returns the input rows in that order, and where the outputs will be. Outputs that straddle a seam go unused.
func (l *layout) pack(w Window) (rows []int32, out *layout) {
	out = l.after(w)
	outputs := 0
	for _, r := range out.all {
		outputs += len(r.rows) + w.seam()
	}
	rows = make([]int32, 0, roundUp(outputs)*w.stride())
	for sequence, r := range out.all {
		r.number(len(rows) / w.stride())
		rows = l.appendRows(rows, sequence, r.start*w.stride()-w.PadLeft, (r.end()+w.seam())*w.stride()-w.PadLeft)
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
