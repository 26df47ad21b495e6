package nn

// maxWindowCells is the widest window whose cells fit in a key, at two bits each.
const maxWindowCells = 31

// cellWindow says that position p depends only on input cells p − left to p − left + width − 1.
type cellWindow struct {
	input       *layout // its rows are 0 to 2, which with padding makes four symbols
	left, width int
}

// sharesWindows reports whether w's outputs can still be told apart by their input cells alone.
func (l *layout) sharesWindows(w Window) bool {
	return l.cells != nil && w.stride() == 1 && l.cells.width+w.span()-1 <= maxWindowCells
}

// distinctWindows gives one output row to each distinct window of cells. It returns w.Kernel input rows for each, so
// that a pass with that stride yields the outputs, and where they will be.
func (l *layout) distinctWindows(w Window) (rows []int32, out *layout) {
	out = l.after(w)
	cells := cellWindow{l.cells.input, l.cells.left + w.PadLeft, l.cells.width + w.span() - 1}
	out.cells = &cells
	mask := uint64(1)<<(2*cells.width) - 1
	known := newKeyTable()
	var symbols, inputs []int32
	for i, head := range out.heads {
		symbols = cells.input.appendRows(symbols[:0], i, -cells.left, len(head)-cells.left+cells.width-1)
		inputs = l.appendRows(inputs[:0], i, -w.PadLeft, len(head)-w.PadLeft+w.span()-1)
		var key uint64
		for _, symbol := range symbols[:cells.width-1] {
			key = key<<2 | uint64(symbol-padding)
		}
		for position, symbol := range symbols[cells.width-1:] {
			key = (key<<2 | uint64(symbol-padding)) & mask
			slot := known.find(key)
			if slot.key == 0 {
				slot = known.add(key)
				for tap := range w.Kernel {
					rows = append(rows, inputs[position+tap*w.dilation()])
				}
			}
			head[position] = slot.row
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
