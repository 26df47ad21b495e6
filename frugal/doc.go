// Package frugal implements FRUGAL (Wang, Ling, Liu, Li, Luo and Fu, NDSS 2026): an agent that inserts outgoing dummy
// cells where they most lower the mutual information between a trace and its site.
//
//	result, err := frugal.Train(ctx, frugal.Config{Data: traces})
//	defended, costs, err := defenses.Apply(ctx, result.Agent, unseen, defenses.Draw{Seed: 1})
//
// FRUGAL defeats an attacker that has seen only undefended traffic. It does not protect against one that retrains on
// defended traffic, and it needs each trace whole, so it cannot run on a live connection.
//
// The parts of [Train] work on their own. An [Agent] acts on [Episode]s, an [Env] rewards the traces that result, and
// a [Learner] improves the agent from [Transition]s; replace whichever you study. The package needs libtorch; see
// docs/setup.md. docs/frugal.md gives the method, the settings and the results.
package frugal
