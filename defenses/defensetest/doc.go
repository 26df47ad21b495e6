// Package defensetest checks that a defence keeps the rules that make its results worth comparing.
// Every live defence of this module passes it. In a test of your own:
//
//	if err := defensetest.Check(t.Context(), myDefense, defensetest.Config{}); err != nil {
//		t.Fatal(err)
//	}
//
// The checks are properties, tried on awkward traces and on random ones, over links with and without latency and
// propagation. A pass is evidence, not proof: another [Config.Seed] tries other traces.
package defensetest
