// Package deep connects package estimator to libtorch.
package deep
