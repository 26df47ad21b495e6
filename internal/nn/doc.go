// Package nn has the layers and optimisers that the attacks and the agent are made of.
//
// A batch of traces padded to 5,000 cells is mostly repetition, and the layers compute each distinct thing once.
// A [Signal] is a table of rows, one value per channel, and a layout that says which row stands at each position of
// each trace. Two kinds of repetition share rows:
//
//   - Past a trace's end, and in its long silences, every layer gives what it gives for an empty trace. One blank
//     trace rides along with the batch, and all such positions point at its rows.
//   - In the first layers, a position's row depends on a few cells of ±1. Equal windows of cells share a row.
//
// Batch normalisation weighs each row by its uses, so outputs and gradients equal those of the padded batch.
// The one difference is dropout: positions that share a blank row share its mask.
//
// On a GPU, batches are simply padded.
package nn
