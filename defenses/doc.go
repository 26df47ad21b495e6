// Package defenses holds the interface of a website-fingerprinting defence, the defences that need no training,
// and the accounting of what a defence costs. It needs neither cgo nor libtorch.
//
//	defended, costs, err := defenses.Apply(ctx, defenses.Random{Overhead: 0.3}, traces, defenses.Draw{Seed: 1})
//
// [Apply] checks every result, so a defence cannot look strong by losing cells. [PerTrace] makes a [Defense] of a
// function, and a [Catalogue] finds defences by name or by model file. docs/defenses.md defines the costs.
package defenses
