package attacks

import (
	"fmt"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// RF's traffic matrix counts each direction's cells in so many slots of so many seconds in all. Later cells fall in the last.
const rfSlots, rfSeconds = 1800, 80

// rfDesign is Robust Fingerprinting (Shen et al., USENIX Security 2023).
func rfDesign(cfg *Config) supervised.Design {
	return supervised.Design{Layers: rfLayers, Input: func(s *cgo.Scope, traces dataset.Set) nn.Signal {
		return nn.Values(s, traces, rfSlots, 2, func(t dataset.Trace, matrix []float32) {
			c := cfg.clock(t)
			for cell, direction := range cfg.cut(t).Directions {
				slot := min(int(c.at(cell)*(rfSlots-1)/rfSeconds), rfSlots-1)
				matrix[2*slot+lane(direction)]++
			}
		})
	}}
}

func rfLayers(b *nn.Builder, classes int) nn.Sequential {
	square := func(index, in, out int) nn.Sequential {
		w := nn.Window{Kernel: 6, PadLeft: 1, PadRight: 1}
		conv := b.TwinConv(fmt.Sprint("first_layer.", index), in, out, w, b.Normal(2/float64(3*w.Kernel*out)))
		return nn.Sequential{conv, b.BatchNorm(fmt.Sprint("first_layer.", index+1), out), nn.ReLU{}}
	}
	flat := func(index, in, out int) nn.Sequential {
		conv := b.Conv(fmt.Sprint("features.", index), in, out, nn.Window{Kernel: 3, PadLeft: 1, PadRight: 1}, true)
		return nn.Sequential{conv, b.BatchNorm(fmt.Sprint("features.", index+1), out), nn.ReLU{}}
	}
	pool := func(size int) nn.Layer { return nn.MaxPool{Window: nn.Window{Kernel: size, Stride: size}} }
	return nn.Sequential{
		square(0, 1, 32), square(3, 32, 32), pool(3), nn.NewDropout(0.1),
		square(8, 32, 64), square(11, 64, 64), pool(2), nn.MergeLanes{}, nn.NewDropout(0.1),
		nn.Lengthen{},
		flat(0, 32, 128), flat(3, 128, 128), pool(3), nn.NewDropout(0.3),
		flat(8, 128, 256), flat(11, 256, 256), pool(3), nn.NewDropout(0.3),
		flat(16, 256, 512), nn.Widen{}, flat(19, 512, classes), nn.Average{},
	}
}
