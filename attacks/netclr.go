package attacks

import (
	"cmp"
	"context"
	"fmt"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// The constants of NetCLR's pre-training.
const (
	contrastBatch       = 256
	contrastRate        = 3e-4
	contrastTemperature = 0.5
	projectionWidth     = 128
	burstSampleTraces   = 1000
)

var netCLRBody = dfBody{
	conv: kerasConv, pool: nn.Window{Kernel: 8, Stride: 4, PadLeft: 3, PadRight: 4}, bias: true, convs: wflibBody.convs,
	keys: func(block, conv int) (layer, norm string) {
		if conv == 0 {
			return fmt.Sprint("conv", block+1), ""
		}
		return fmt.Sprintf("conv%d_%[1]d", block+1), fmt.Sprint("batch_norm", block+1)
	},
}

// netCLR (Bahramali et al., CCS 2023) learns without labels to match two distortions of a trace, and is then fine-tuned.
type netCLR struct{ *neural }

func newNetCLR(cfg *Config, sites []string) (learner, error) {
	net, err := newNeural(cfg, "", netCLRDesign(cfg, func(b *nn.Builder, width, classes int) nn.Sequential {
		return nn.Sequential{nn.Widen{}, b.Linear("fc", width, classes, true)}
	}), sites)
	return netCLR{net}, err
}

func netCLRDesign(cfg *Config, head func(b *nn.Builder, width, classes int) nn.Sequential) supervised.Design {
	return supervised.Design{Input: cfg.plainInput(), Layers: func(b *nn.Builder, classes int) nn.Sequential {
		layers, width := netCLRBody.layers(b, cfg.InputLength)
		return append(layers, head(b, width, classes))
	}}
}

func (n netCLR) fit(ctx context.Context, task Task) (supervised.History, error) {
	first, err := n.pretrain(ctx, task)
	if err != nil {
		return first, err
	}
	history, err := n.neural.fit(ctx, task)
	history.Epochs = append(first.Epochs, history.Epochs...)
	return history, err
}

// pretrain trains a twin of the network that ends in a projection, and takes over its body's weights.
func (n netCLR) pretrain(ctx context.Context, task Task) (history supervised.History, err error) {
	cfg, network := n.cfg, n.plan.Network
	twin, err := newNeural(cfg, "pre-training", netCLRDesign(cfg, func(b *nn.Builder, width, _ int) nn.Sequential {
		hidden := min(width, 5120) // as wide as at the usual input length, so that it does not grow with the square of a longer one
		return nn.Sequential{b.Linear("fc.0", width, hidden, true), b.BatchNorm("fc.1", hidden), nn.ReLU{}, nn.Widen{}, b.Linear("fc.3", hidden, projectionWidth, true)}
	}), network.Sites)
	if err != nil {
		return history, err
	}
	defer twin.plan.Network.Weights.Free()
	sample, err := task.observe(ctx, spreadSample(task.pretraining, burstSampleTraces), 1)
	if err != nil {
		return history, err
	}
	twin.plan.Batch, twin.plan.Rate, twin.plan.Loss = contrastBatch, contrastRate, contrastLoss(newAugmenter(sample, cfg.InputLength))
	course := task.course(cmp.Or(cfg.PretrainEpochs, (cfg.epochs(len(task.pretraining))+2)/3))
	course.Training, course.Validation = task.pretraining, nil
	if history, err = supervised.Fit(ctx, course, twin.plan); err != nil {
		return history, err
	}
	body := network.Weights[:len(network.Weights)-2] // all but the last layer's weight and bias
	return history, network.Engine.Run(func(s *cgo.Scope) { body.Copy(s, twin.plan.Network.Weights) })
}

// contrastLoss is NT-Xent: each distorted trace must pick out its twin among all the others.
func contrastLoss(a augmenter) supervised.Loss {
	return func(p nn.Pass, network *supervised.Network, batch dataset.Set) cgo.Tensor {
		size := 2 * len(batch)
		views, twins, itself := make(dataset.Set, size), make([]int, size), make([]bool, size*size)
		for i := range views {
			views[i].Directions, twins[i], itself[i*size+i] = a.augment(batch[i/2].Directions, p.Rand), i^1, true
		}
		points := p.UnitRows(network.Forward(p, views))
		logits := p.Scale(p.Linear(points, points, cgo.Tensor{}), 1/contrastTemperature)
		return p.CrossEntropy(p.Fill(logits, cgo.From(p.Scope, itself, size, size), -1e4), p.Indices(twins), 0)
	}
}
