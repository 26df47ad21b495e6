package attacks

import (
	"fmt"

	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// awfDesign is the convolutional network of Automated Website Fingerprinting (Rimmer et al., NDSS 2018).
// Its variants differ only in their input's length.
func awfDesign(cfg *Config) supervised.Design {
	return supervised.Design{Input: cfg.plainInput(), Chunk: 128, Layers: func(b *nn.Builder, classes int) nn.Sequential {
		const channels = 32
		conv, pool := nn.Window{Kernel: 5}, nn.Window{Kernel: 4, Stride: 4}
		layers, width, length := nn.Sequential{nn.NewDropout(0.25)}, 1, cfg.InputLength
		for stage := range 3 {
			// The sources pool after the ReLU. Before it gives the same, for a quarter of the work.
			layers = append(layers, b.Conv(fmt.Sprint("feature_extraction.", 1+3*stage), width, channels, conv, false), nn.MaxPool{Window: pool}, nn.ReLU{})
			width, length = channels, pool.Length(conv.Length(length))
		}
		return append(layers, nn.Flatten{}, nn.Widen{}, b.Linear("classifier.1", channels*length, classes, true))
	}}
}
