// Package defenses holds the interfaces of a website-fingerprinting defence, the simulator, the defences that need no
// training, and the accounting of what a defence costs. It needs neither cgo nor libtorch.
//
//	regulator, err := defenses.Builtin().Open("regulator")
//	defended, costs, err := defenses.Apply(ctx, regulator, traces, defenses.Draw{Seed: 1})
//
// [Apply] checks every result, so a defence cannot look strong by losing cells. A [Catalogue] finds defences by name or
// by model file, and [Fit] sets one to a chosen cost. [NewLive] makes a defence of two state machines, which could run
// on a connection; [PerTrace] makes one of a function that sees a whole trace. Package defensetest checks either.
//
// Times are in seconds, and shares are fractions. docs/defenses.md defines the costs and the simulator's model.
package defenses
