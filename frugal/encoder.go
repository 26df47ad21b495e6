package frugal

import (
	"context"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// encoder turns a trace into the agent's state: one number per block. It is a convolution whose stride equals its
// kernel, which is to say one small linear map, applied to each block. The bias and the ReLU are the artifact's.
type encoder struct{ blocks, blockSize int }

func (cfg *Config) encoder() encoder { return encoder{cfg.blocks(), cfg.BlockSize} }

func (e encoder) cells() int { return e.blocks * e.blockSize }

// input returns one row for each block of each trace.
func (e encoder) input(s *cgo.Scope, traces dataset.Set) nn.Signal {
	return nn.Signal{Rows: s.Cast(nn.PaddedCells(s, traces, e.cells(), e.blockSize), s.Exact)}
}

func (e encoder) layers(b *nn.Builder) nn.Sequential {
	return nn.Sequential{nn.Widen{}, b.Linear("conv1", e.blockSize, 1, true), nn.ReLU{}, nn.Regroup{Width: e.blocks}}
}

// withHead describes the encoder as it is pre-trained: under one linear layer, as in the artifact, that names the site.
func (e encoder) withHead() supervised.Design {
	return supervised.Design{Input: e.input, Layers: func(b *nn.Builder, sites int) nn.Sequential {
		return append(e.layers(b), b.Linear("fc1", e.blocks, sites, true))
	}}
}

// pretrainEncoder fits the encoder and its head to the undefended traces.
func pretrainEncoder(ctx context.Context, engine cgo.Engine, cfg *Config) (*supervised.Network, error) {
	training, validation, err := supervised.Split(cfg.Data, *cfg.Validation, cfg.Seed)
	if err != nil {
		return nil, err
	}
	network, err := supervised.New(engine, cfg.encoder().withHead(), cfg.Data.Sites(), cfg.Seed)
	if err != nil {
		return nil, err
	}
	_, err = supervised.Fit(ctx,
		supervised.Course{Training: training, Validation: validation, Epochs: cfg.EncoderEpochs, Seed: cfg.Seed, Progress: cfg.reportEpochs("encoder")},
		supervised.Plan{Network: network, Batch: cfg.EncoderBatch, Method: nn.Adam, Rate: cfg.EncoderRate})
	return network, err
}
