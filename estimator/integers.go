package estimator

import "math"

// The kernel multiplies so many rows by panels of so many columns.
const (
	kernelRows   = 6
	panelColumns = 16
)

const (
	// integerLength is every row's length once it is scaled. No value then overflows 16 bits, and no product 32.
	integerLength = math.MaxInt16 - 1
	// shortestRow keeps the scale finite. What it costs a shorter row is far inside a block's slack for underflow.
	shortestRow = 0x1p-80
	// cachedValues is how many integers stay in a core's second-level cache, with room to spare.
	cachedValues = 1 << 17
)

// integers holds a block's rows as multiples of a scale each. AVX2 multiplies them twice as fast as float32.
type integers struct {
	// words has two neighbouring values of a row in each entry.
	words []uint32
	// scales has an entry for each row, with zeros for those that fill the last panel.
	scales []float32
	// depth is the number of words in a row.
	depth int
}

// integerRounding is the most that a row of the width moves when it is rounded, as a share of its length.
func integerRounding(width int) float64 { return 0.51 * math.Sqrt(float64(width)) / integerLength }

// round stores the rows in panels of so many, whose words alternate between the rows.
func (n *integers) round(b *block, panel int) {
	rows := (b.len() + panel - 1) / panel * panel
	n.depth = (b.width + 1) / 2
	n.words, n.scales = resized(n.words, rows*n.depth), resized(n.scales, rows)
	clear(n.scales[b.len():])
	for i := range b.len() {
		length := max(math.Sqrt(b.norms[i]), shortestRow)
		n.scales[i] = float32(length / integerLength)
		factor := float32(integerLength / length)
		// Adding 1.5·2²³ leaves the nearest whole number in the low bits.
		whole := func(x float32) uint32 { return math.Float32bits(x*factor + 0x1.8p23) }
		row, at := b.row(i), i/panel*panel*n.depth+i%panel
		for ; len(row) > 1; row, at = row[2:], at+panel {
			n.words[at] = whole(row[0])&0xffff | whole(row[1])<<16
		}
		if len(row) == 1 {
			n.words[at] = whole(row[0]) & 0xffff
		}
	}
}

// panels returns the part from one row to another, which are multiples of the panels' size.
func (n *integers) panels(start, end int) integers {
	return integers{n.words[start*n.depth : end*n.depth], n.scales[start:end], n.depth}
}

// multiplyIntegers works out the tile's products a strip at a time, and scans each while it is in the cache.
func (w *sweeper[T, P]) multiplyIntegers() {
	a, b := &w.a, &w.b
	step := max(cachedValues/(b.width*panelColumns), 1) * panelColumns
	for j := 0; j < b.len(); j += step {
		columns := b.panels(j, min(j+step, len(b.scales)))
		w.products = resized(w.products, kernelRows*len(columns.scales))
		for i := 0; i < a.len(); i += kernelRows {
			multiplyPanels(w.products, a.panels(i, i+kernelRows), columns)
			w.scan(span{i, min(i+kernelRows, a.len())}, span{j, min(j+step, b.len())}, len(columns.scales))
		}
	}
}
