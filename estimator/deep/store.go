package deep

import (
	"context"
	"fmt"
	"slices"

	"github.com/frugal-wf/frugal/internal/jobs"
)

// storeVersion goes up when the same settings would give another trial.
const storeVersion = 2

// sharedKey covers the traces and the settings that all trials share.
func (r *run) sharedKey() jobs.Key {
	// The defended traces stand for the defence, whose name does not tell all its settings.
	return jobs.KeyOf("run", jobs.Digest(slices.Concat(slices.Concat(r.undefended, r.defended)...)),
		storeVersion, r.Seed, r.Link, r.Distance, r.BaseRate, r.Compute.Precision == "float32")
}

// stored calls train, unless another run with the same folder has done so or is doing so.
func (r *run) stored(ctx context.Context, t task, train func() (trial, error)) (result trial, err error) {
	if r.Dir == "" {
		return train()
	}
	attack, _ := t.embedding.(attackEmbedding)
	key := jobs.KeyOf(fmt.Sprint("fold", t.fold+1), r.key, t.embedding.Name(), attack.cfg, jobs.Digest(attack.cfg.Pretraining), t.share)
	err = jobs.Store(r.Dir).Once(ctx, key, t.String(), &result, func() (any, error) { return train() })
	return result, err
}
