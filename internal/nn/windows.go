package nn

// maxWindowCells is the widest window whose cells fit in a key, at two bits each.
const maxWindowCells = 31

// cellWindow says that position p depends only on the width input cells from p·stride − left on.
type cellWindow struct {
	input               *layout // its rows are 0 to 2, which with padding makes four symbols
	left, width, stride int
}

// through returns the cells that an output of w depends on.
func (c cellWindow) through(w Window) cellWindow {
	return cellWindow{c.input, c.left + w.PadLeft*c.stride, c.width + (w.span()-1)*c.stride, c.stride * w.stride()}
}

// arrange returns the input rows of a pass of w, the window with which an unpadded pass over them yields all outputs,
// and where those will be.
func (l *layout) arrange(w Window) (rows []int32, pass Window, out *layout) {
	if rows, out := l.distinctWindows(w); out != nil {
		return rows, Window{Kernel: w.Kernel, Stride: w.Kernel}, out
	}
	rows, out = l.pack(w)
	return rows, w, out
}

// distinctWindows gives one output row to each distinct window of cells, and returns w.Kernel input rows for each.
// It returns nothing if outputs cannot be told apart by their cells, or if too few are equal to repay the copying.
func (l *layout) distinctWindows(w Window) (rows []int32, out *layout) {
	if l.cells == nil || l.cells.through(w).width > maxWindowCells {
		return nil, nil
	}
	cells := l.cells.through(w)
	out = l.after(w)
	out.cells = &cells
	mask, most := uint64(1)<<(2*cells.width)-1, out.size()/2
	known := newKeyTable()
	var symbols, inputs []int32
	for sequence, r := range out.all {
		symbols = cells.input.appendRows(symbols[:0], sequence, r.start*cells.stride-cells.left, (r.end()-1)*cells.stride-cells.left+cells.width)
		inputs = l.appendRows(inputs[:0], sequence, r.start*w.stride()-w.PadLeft, (r.end()-1)*w.stride()-w.PadLeft+w.span())
		key, read := uint64(0), 0
		for position := range r.rows {
			for end := position*cells.stride + cells.width; read < end; read++ {
				key = key<<2 | uint64(symbols[read]-padding)
			}
			key &= mask
			slot := known.find(key)
			if slot.key == 0 {
				slot = known.add(key)
				for tap := range w.Kernel {
					rows = append(rows, inputs[position*w.stride()+tap*w.dilation()])
				}
			}
			r.rows[position] = slot.row
		}
		if known.count > most {
			return nil, nil
		}
	}
	idle := roundUp(known.count) - known.count
	return append(rows, make([]int32, idle*w.Kernel)...), out
}

// keyTable numbers keys in the order of their arrival. It is consulted once per cell, where a Go map is several times slower.
type keyTable struct {
	slots []keySlot
	shift uint
	count int
}

type keySlot struct {
	key uint64 // one more than the key, so that zero marks a free slot
	row int32
}

func newKeyTable() *keyTable { return &keyTable{slots: make([]keySlot, 1<<12), shift: 64 - 12} }

// find returns the slot that holds key, or else the free one where it belongs.
func (t *keyTable) find(key uint64) *keySlot {
	const fibonacci = 0x9e3779b97f4a7c15
	for i := key * fibonacci >> (t.shift & 63); ; i++ {
		if slot := &t.slots[i&uint64(len(t.slots)-1)]; slot.key == key+1 || slot.key == 0 {
			return slot
		}
	}
}

func (t *keyTable) add(key uint64) *keySlot {
	if old := t.slots; 4*t.count >= len(old) {
		t.slots, t.shift = make([]keySlot, 4*len(old)), t.shift-2
		for _, slot := range old {
			if slot.key != 0 {
				*t.find(slot.key - 1) = slot
			}
		}
	}
	slot := t.find(key)
	*slot = keySlot{key + 1, int32(t.count)}
	t.count++
	return slot
}
