// Package online holds the defences that are learned from traces and then run live: [Frugal] (FRUGAL-online), [Palette]
// and [Surakav]. Each is a [defenses.Live], and needs neither cgo nor libtorch to run.
//
//	palette, err := online.TrainPalette(ctx, traces, online.PaletteTraining{})
//	defended, costs, err := defenses.Apply(ctx, palette, unseen, defenses.Draw{Seed: 1})
//
// [BuildFrugal] takes an agent from package frugal, and package frugal/surakav trains Surakav's generator; those two
// need libtorch. A defence never changes once made, and is safe for concurrent use: With returns one with other settings.
// docs/online.md gives the methods, where they differ from their authors' code, and their costs.
package online
