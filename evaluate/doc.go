// Package evaluate compares website-fingerprinting defences, from undefended traces to a verdict on each.
//
//	results, err := evaluate.Run(ctx, evaluate.Config{Data: traces, Defenses: []string{"front", "regulator"}, Dir: "jobs"})
//
// It splits the traces, fits each defence to the training part, retrains the attackers against it, and runs an
// undefended control. Each finished job is kept in Dir, so a second call does only what is new.
//
// Package report turns the results into a page, tables and plots. docs/evaluate.md describes the method. The package
// needs libtorch; see docs/setup.md.
package evaluate
