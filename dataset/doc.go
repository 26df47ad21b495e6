// Package dataset holds page-load traces: it reads, splits, describes and writes them, and makes synthetic ones.
//
//	set, err := dataset.Load(ctx, "wang14/")
//	parts, err := set.Split(1, 0.8, 0.2)
//
// [Load] recognises a format by its content, packet captures and archives included. A [Reader] holds the choices of
// reading, and [Write] converts a set to another layout.
//
// # Conventions
//
// These hold throughout the module.
//
//   - Directions are seen from the client: +1 is outgoing and -1 is incoming.
//   - Times are seconds from the source's own origin. Equal times are common, so order is position, not time.
//   - A trace keeps all of its cells. Empty traces and failed loads are valid.
//   - A label is a name, never an index. All traces of no monitored site share the label [Unmonitored].
//   - Nothing changes a trace that it is given, so sets and their parts share slices freely.
//
// docs/data.md describes the file formats.
package dataset
