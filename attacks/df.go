package attacks

import (
	"fmt"

	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// dfBody is the four blocks of Deep Fingerprinting (Sirinam et al., CCS 2018), which Tik-Tok, TF and NetCLR share.
// It has a field for each point on which their sources differ.
type dfBody struct {
	conv, pool nn.Window
	// samePool pads each pooling as Keras does, by what its input's length calls for.
	samePool bool
	bias     bool
	// convs is the number of convolutions in each block.
	convs [4]int
	// keys gives the source's state-dict keys for a convolution and its normalisation, which is empty if there is none.
	keys func(block, conv int) (layer, norm string)
	// keepsLastBlock leaves out the last dropout.
	keepsLastBlock bool
}

var (
	kerasConv = nn.Window{Kernel: 8, PadLeft: 3, PadRight: 4}

	wflibBody = dfBody{
		conv: nn.Window{Kernel: 8, PadLeft: 4, PadRight: 4}, pool: nn.Window{Kernel: 8, Stride: 4}, convs: [4]int{2, 2, 2, 2}, keys: wflibKeys,
	}
	originalBody = dfBody{conv: kerasConv, pool: wflibBody.pool, samePool: true, bias: true, convs: wflibBody.convs, keys: wflibKeys}
	// The FRUGAL authors' smaller DF pools twice as hard, and lacks the last convolution.
	artifactBody = dfBody{
		conv: kerasConv, pool: nn.Window{Kernel: 8, Stride: 8, PadLeft: 3, PadRight: 4}, bias: true, convs: [4]int{2, 2, 2, 1},
		keys: func(block, conv int) (string, string) {
			return fmt.Sprintf("layer%d.%d.conv", block+1, 3*conv), fmt.Sprintf("layer%d.%d", block+1, 3*conv+1)
		},
	}
)

func wflibKeys(block, conv int) (layer, norm string) {
	prefix := fmt.Sprintf("feature_extraction.%d.block.", block)
	return fmt.Sprint(prefix, 3*conv), fmt.Sprint(prefix, 3*conv+1)
}

// layers returns the blocks, flattened, and the width of their output.
func (d dfBody) layers(b *nn.Builder, length int) (layers nn.Sequential, width int) {
	width = 1
	for block, channels := range []int{32, 64, 128, 256} {
		var activation nn.Layer = nn.ReLU{}
		if block == 0 {
			activation = nn.ELU{}
		}
		for conv := range d.convs[block] {
			key, normKey := d.keys(block, conv)
			if layers = append(layers, b.Conv(key, width, channels, d.conv, d.bias)); normKey != "" {
				layers = append(layers, b.BatchNorm(normKey, channels))
			}
			layers, width, length = append(layers, activation), channels, d.conv.Length(length)
		}
		pool := d.pool
		if d.samePool {
			pool = padSame(pool, length)
		}
		if layers, length = append(layers, nn.MaxPool{Window: pool}), pool.Length(length); block < 3 || !d.keepsLastBlock {
			layers = append(layers, nn.NewDropout(0.1))
		}
	}
	return append(layers, nn.Flatten{}), width * length
}

// padSame pads w so that it has an output for every stride of the input, even the last and partial one.
func padSame(w nn.Window, length int) nn.Window {
	pad := (length-1)/w.Stride*w.Stride + w.Kernel - length
	w.PadLeft, w.PadRight = pad/2, pad-pad/2
	return w
}

// dfDesign is DF, or Tik-Tok (Rahman et al., PETS 2020), which is DF on signed times.
func dfDesign(cfg *Config) supervised.Design {
	body, dropouts := wflibBody, [2]float64{0.7, 0.5}
	hiddenKeys, outputKey := [2][2]string{{"classifier.1", "classifier.2"}, {"classifier.5", "classifier.6"}}, "classifier.9"
	switch cfg.Variant {
	case original:
		if body = originalBody; cfg.Attack == "tiktok" {
			dropouts = [2]float64{0.5, 0.7}
		}
	case artifact:
		body, hiddenKeys, outputKey = artifactBody, [2][2]string{{"layer5.0", "layer5.1"}, {"layer5.4", "layer5.5"}}, "fc"
	}
	return supervised.Design{Input: cfg.plainInput(), Layers: func(b *nn.Builder, classes int) nn.Sequential {
		const hidden = 512
		layers, width := body.layers(b, cfg.InputLength)
		for i, keys := range hiddenKeys {
			layers = append(layers, b.Linear(keys[0], width, hidden, body.bias), b.BatchNorm(keys[1], hidden), nn.ReLU{}, nn.NewDropout(dropouts[i]))
			width = hidden
		}
		return append(layers, nn.Widen{}, b.Linear(outputKey, hidden, classes, true))
	}}
}
