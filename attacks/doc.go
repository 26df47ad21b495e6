// Package attacks trains and runs website-fingerprinting attacks: classifiers that tell a trace's site.
//
//	model, err := attacks.Train(ctx, attacks.Config{Data: training})
//	result, err := model.Test(ctx, unseen)
//
// That attacker is fixed: it has never seen a defence, and almost any padding fools it. Give [Config] a Defense to
// retrain it on defended traces, which is what a real adversary would do.
//
// The default attack is aligned; [Names] lists the others, and [Attack] takes your own. An attack sees only directions
// and times, never which cells are dummies. The networks need libtorch; see docs/setup.md and docs/attacks.md.
package attacks
