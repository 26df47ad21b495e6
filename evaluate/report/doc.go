// Package report writes the results of an evaluation as a page, as tables and as vector plots.
//
//	err := report.Write("comparison", results, false)
//
// The page is one file, with no scripts and nothing to fetch. Names of sites and defences stay text in every format.
// docs/evaluate.md lists the files.
package report
