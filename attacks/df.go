package attacks

import (
	"fmt"

	"github.com/frugal-wf/frugal/internal/nn"
)

// df is Deep Fingerprinting (Sirinam et al., CCS 2018), with a field for each point on which its sources differ.
type df struct {
	conv, pool nn.Window
	// bias says whether the layers that a normalisation follows have one.
	bias bool
	// convs is the number of convolutions in each block.
	convs [4]int
	// The source's state-dict keys, for a convolution or a hidden layer and its normalisation, and for the last layer.
	convKeys   func(block, conv int) (layer, norm string)
	hiddenKeys [2][2]string
	outputKey  string
}

// wflibDF is the DF of the Website-Fingerprinting-Library.
var wflibDF = df{
	conv:  nn.Window{Kernel: 8, PadLeft: 4, PadRight: 4},
	pool:  nn.Window{Kernel: 8, Stride: 4},
	convs: [4]int{2, 2, 2, 2},
	convKeys: func(block, conv int) (string, string) {
		prefix := fmt.Sprintf("feature_extraction.%d.block.", block)
		return fmt.Sprint(prefix, 3*conv), fmt.Sprint(prefix, 3*conv+1)
	},
	hiddenKeys: [2][2]string{{"classifier.1", "classifier.2"}, {"classifier.5", "classifier.6"}},
	outputKey:  "classifier.9",
}

// artifactDF is the smaller DF of the FRUGAL authors' code: it pools twice as hard, and lacks the last convolution.
var artifactDF = df{
	conv:  nn.Window{Kernel: 8, PadLeft: 3, PadRight: 4},
	pool:  nn.Window{Kernel: 8, Stride: 8, PadLeft: 3, PadRight: 4},
	bias:  true,
	convs: [4]int{2, 2, 2, 1},
	convKeys: func(block, conv int) (string, string) {
		return fmt.Sprintf("layer%d.%d.conv", block+1, 3*conv), fmt.Sprintf("layer%d.%d", block+1, 3*conv+1)
	},
	hiddenKeys: [2][2]string{{"layer5.0", "layer5.1"}, {"layer5.4", "layer5.5"}},
	outputKey:  "fc",
}

func (d df) layers(b *nn.Builder, length, classes int) nn.Sequential {
	var layers nn.Sequential
	width := 1
	for block, channels := range []int{32, 64, 128, 256} {
		var activation nn.Layer = nn.ReLU{}
		if block == 0 {
			activation = nn.ELU{}
		}
		for conv := range d.convs[block] {
			key, normKey := d.convKeys(block, conv)
			layers = append(layers, b.Conv(key, width, channels, d.conv, d.bias), b.BatchNorm(normKey, channels), activation)
			width, length = channels, d.conv.Length(length)
		}
		layers = append(layers, nn.MaxPool{Window: d.pool}, nn.NewDropout(0.1))
		length = d.pool.Length(length)
	}

	const hidden = 512
	layers, width = append(layers, nn.Flatten{}), width*length
	for i, dropout := range []float64{0.7, 0.5} {
		key, normKey := d.hiddenKeys[i][0], d.hiddenKeys[i][1]
		layers = append(layers, b.Linear(key, width, hidden, d.bias), b.BatchNorm(normKey, hidden), nn.ReLU{}, nn.NewDropout(dropout))
		width = hidden
	}
	return append(layers, nn.Widen{}, b.Linear(d.outputKey, hidden, classes, true))
}
