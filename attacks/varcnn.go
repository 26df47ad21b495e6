package attacks

import (
	"fmt"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/supervised"
)

const (
	varCNNWidth   = 512
	metadataWidth = 7
)

// newVarCNN builds Var-CNN (Bhat et al., PETS 2019). With both inputs, WFlib's is one network with an encoder for each,
// and the original is two networks whose probabilities are averaged.
func newVarCNN(cfg *Config, sites []string) (learner, error) {
	plain := varCNNBranch{"dir_encoder.", cfg.plainInput()}
	if cfg.Input != directionsAndGaps {
		return newNeural(cfg, "", varCNNDesign(cfg, plain), sites)
	}
	timing := varCNNBranch{"time_encoder.", cfg.perCell(gapsAfter)}
	if cfg.Variant == wflib {
		return newNeural(cfg, "", varCNNDesign(cfg, plain, timing), sites)
	}
	timing.input = cfg.perCell(gapsBefore)
	return newEnsemble(cfg, sites, view{"directions", varCNNDesign(cfg, plain)}, view{"gaps", varCNNDesign(cfg, timing)})
}

// varCNNBranch is an encoder's state-dict prefix, and what it reads.
type varCNNBranch struct {
	prefix string
	input  supervised.Input
}

func varCNNDesign(cfg *Config, encoders ...varCNNBranch) supervised.Design {
	var inputs []supervised.Input
	for _, encoder := range encoders {
		inputs = append(inputs, encoder.input)
	}
	if cfg.Variant == original {
		inputs = append(inputs, metadata)
	}
	return supervised.Design{Input: bundle(inputs...), Layers: func(b *nn.Builder, classes int) nn.Sequential {
		var branches nn.Branches
		for _, encoder := range encoders {
			branches = append(branches, varCNNEncoder(b, cfg, encoder.prefix))
		}
		width := varCNNWidth * len(encoders)
		switch cfg.Variant {
		case artifact:
			return nn.Sequential{branches, nn.Widen{}, b.Linear("fc", width, classes, true)}
		case original:
			const hidden = 32 // the first normalisation standardises the metadata, by the training traces' statistics
			branches, width = append(branches, nn.Sequential{
				b.BatchNorm("metadata.0", metadataWidth), b.Linear("metadata.1", metadataWidth, hidden, true), b.BatchNorm("metadata.2", hidden), nn.ReLU{},
			}), width+hidden
		}
		const hidden = 1024
		return nn.Sequential{
			branches, b.Linear("classifier.0", width, hidden, true), b.BatchNorm("classifier.1", hidden), nn.ReLU{}, nn.NewDropout(0.5),
			nn.Widen{}, b.Linear("classifier.4", hidden, classes, true),
		}
	}}
}

// varCNNEncoder is a ResNet-18 in one dimension.
func varCNNEncoder(b *nn.Builder, cfg *Config, prefix string) nn.Sequential {
	convKey, normKey, pool := prefix+"init_convs.1", prefix+"init_convs.2", nn.Window{Kernel: 3, Stride: 2, PadLeft: 1, PadRight: 1}
	stem := nn.Window{Kernel: 7, Stride: 2, PadLeft: 3, PadRight: 3}
	switch cfg.Variant {
	case artifact:
		convKey, normKey = "conv1", "bn1"
	case original:
		pool = padSame(pool, stem.Length(cfg.InputLength))
	}
	width := 64
	layers := nn.Sequential{b.Conv(convKey, 1, width, stem, cfg.Variant == wflib), b.BatchNorm(normKey, width), nn.ReLU{}, nn.MaxPool{Window: pool}}
	for block, channels := range []int{64, 64, 128, 128, 256, 256, varCNNWidth, varCNNWidth} {
		key := fmt.Sprintf("%sconvs.%d.", prefix, block)
		if cfg.Variant == artifact {
			key = fmt.Sprintf("layer%d.%d.", block/2+1, block%2)
		}
		layers, width = append(layers, varCNNBlock(b, cfg.Variant, key, width, channels, block%2 == 0), nn.ReLU{}), channels
	}
	return append(layers, nn.Average{})
}

func varCNNBlock(b *nn.Builder, variant, key string, in, out int, opensStage bool) nn.Layer {
	stride, dilation := out/in, 4
	if opensStage {
		dilation = 1
	}
	window := func(stride, dilation int) nn.Window {
		switch variant {
		case artifact:
			dilation = 1
		case original: // causal
			return nn.Window{Kernel: 3, Stride: stride, Dilation: dilation, PadLeft: 2 * dilation}
		}
		return nn.Window{Kernel: 3, Stride: stride, Dilation: dilation, PadLeft: dilation, PadRight: dilation}
	}
	bias := variant == artifact
	block := nn.Residual{Main: nn.Sequential{
		b.Conv(key+"conv1", in, out, window(stride, dilation), bias), b.BatchNorm(key+"bn1", out), nn.ReLU{},
		b.Conv(key+"conv2", out, out, window(1, 2*dilation), bias), b.BatchNorm(key+"bn2", out),
	}}
	switch {
	case variant == artifact: // it stores shortcuts, and never uses them
		return block.Main
	case stride > 1, variant == original && opensStage:
		block.Shortcut = nn.Sequential{b.Conv(key+"shortcut.0", in, out, nn.Window{Kernel: 1, Stride: stride}, false), b.BatchNorm(key+"shortcut.1", out)}
	}
	return block
}

// gapsAfter is WFlib's timing input: the wait for the next cell.
func gapsAfter(t dataset.Trace, c clock, gaps []float32) {
	for cell := 1; cell < t.Len(); cell++ {
		gaps[cell-1] = float32(max(c.at(cell)-c.at(cell-1), 0))
	}
}

// gapsBefore is the original's: the wait since the last cell. It pads first, so the step back to zero marks the end.
func gapsBefore(t dataset.Trace, c clock, gaps []float32) {
	gapsAfter(t, c, gaps[1:])
	if cells := t.Len(); cells > 0 && cells < len(gaps) {
		gaps[cells] = float32(-c.at(cells - 1))
	}
}

// metadata is the original's seven totals, of the uncut trace.
func metadata(s *cgo.Scope, traces dataset.Set) nn.Signal {
	var rows []float32
	for _, t := range traces {
		var counts [2]float32
		var seconds float32
		for _, direction := range t.Directions {
			counts[lane(direction)]++
		}
		if t.Len() > 0 {
			seconds = float32(newClock(t).at(t.Len() - 1))
		}
		out, in, total := counts[0], counts[1], float32(max(t.Len(), 1))
		rows = append(rows, in+out, in, out, in/total, out/total, seconds, seconds/total)
	}
	return nn.Signal{Rows: s.Cast(cgo.From(s, rows, len(traces), metadataWidth), s.Exact)}
}
