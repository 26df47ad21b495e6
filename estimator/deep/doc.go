// Package deep estimates the Bayes error and the leak of traces, as DeepSE-WF does (Veicht, Renggli and Barradas, PoPETs 2023).
//
//	result, err := deep.Estimate(ctx, deep.Config{Data: traces, Defense: defense})
//
// No transformation of a trace can lower its Bayes error or raise its leak. So, in each of five folds, it learns several
// embeddings, runs package estimator on traces that they have not seen, and keeps the lowest error and the highest leak.
// The result is only as strong as the best embedding: it is no proof against all attacks. Add your own as an [Embedding].
//
// docs/estimator.md gives the procedure.
package deep
