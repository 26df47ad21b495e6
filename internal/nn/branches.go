package nn

import (
	"slices"

	"github.com/frugal-wf/frugal/internal/cgo"
)

// Residual adds the outputs of two paths from one input. Main's first layer must not overwrite that input, and Main
// must read at least the positions that Shortcut does.
type Residual struct{ Main, Shortcut Sequential }

// Forward implements Layer.
func (r Residual) Forward(p Pass, x Signal) Signal {
	main, shortcut := r.Main.Forward(p, x).unshared(p.Scope), r.Shortcut.Forward(p, x)
	if main.padded > 0 {
		return main.with(p.Add(main.Rows, shortcut.Rows))
	}
	rows := make([]int32, main.Rows.Shape()[0])
	var others []int32
	for sequence, own := range main.layout.all {
		others = shortcut.layout.appendRows(others[:0], sequence, own.start, own.end())
		for position, row := range own.rows {
			rows[row] = others[position]
		}
	}
	sum := gather(p.Scope, shortcut.Rows, rows)
	p.AddInPlace(sum, main.Rows)
	return main.with(sum)
}

// Branches joins the outputs of several networks, each of which gives one row per example. They share its input,
// unless that is a Bundle.
type Branches []Sequential

// Forward implements Layer.
func (branches Branches) Forward(p Pass, x Signal) Signal {
	inputs := x.parts
	if inputs == nil {
		inputs = slices.Repeat([]Signal{x}, len(branches))
	}
	outputs := make([]cgo.Tensor, len(branches))
	for i, branch := range branches {
		outputs[i] = branch.Forward(p, inputs[i]).Rows
	}
	return Signal{Rows: p.Concat(1, outputs...)}
}
