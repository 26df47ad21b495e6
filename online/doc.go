// Package online holds the defences that are learned from traces and then run live: [Duplex], [Frugal] (FRUGAL-online),
// [Palette] and [Surakav]. Each is a [defenses.Live], and needs neither cgo nor libtorch to run.
//
//	palette, err := online.TrainPalette(ctx, traces, online.PaletteTraining{})
//	defended, costs, err := defenses.Apply(ctx, palette, unseen, defenses.Draw{Seed: 1})
//
// [DuplexPreset] returns a policy that is trained already, and package frugal/duplex trains others.
// [BuildFrugal] takes an agent from package frugal, and package frugal/surakav trains Surakav's generator; those three
// need libtorch. A defence never changes once made, and is safe for concurrent use: With returns one with other settings.
// docs/duplex.md and docs/online.md give the methods, where they differ from their authors' code, and their costs.
package online
