// Package estimator measures how much any features give away about their labels, without libtorch.
//
//	result, err := estimator.Estimate(ctx, a, b, estimator.Options{})
//
// The Bayes error rate (BER) is the least error that any attacker can reach: higher is safer. The mutual information
// (MI) between features and site, in bits, is the leak: lower is safer. Both describe the features that they are given.
// Better features, or more traces, can only show that a defence is weaker.
//
// [Estimate] is the core of DeepSE-WF (Veicht, Renggli and Barradas, PoPETs 2023), and package deep learns features for it.
// [WFES] and [WeFDE] are the earlier estimators, which work on hand-made features of traces.
// docs/estimator.md gives the methods and their limits.
package estimator
