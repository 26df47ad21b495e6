// Package features turns a trace into the hand-made features of published attacks.
//
// Every feature is finite, for any valid trace. Times count from the earliest cell, and a trace without times
// reads as if all its cells came at once. Dummy marks are never read.
package features
