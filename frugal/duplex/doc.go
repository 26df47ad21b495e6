// Package duplex trains the policy of [online.Duplex] for a budget.
//
//	defense, report, err := duplex.Train(ctx, traces, duplex.Config{Overhead: 0.5, Delay: new(1.0)})
//
// The reward is the leak to a classifier that keeps retraining, as in package frugal, less a price on each cost. The
// policy follows its gradient, and the prices move until the costs meet the budget. Training needs libtorch; the
// trained defence does not. docs/duplex.md gives the method and its results.
package duplex
