package frugal

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/settings"
)

const checkpointKind = "frugal-checkpoint"

// checkpoint is the configuration in a checkpoint's file. The replay ring is its one blob.
type checkpoint struct {
	Config Config `json:"config"`
	position
	// Dummies lists, for each running episode, the positions of the dummies in its trace. It is nil before the first step.
	Dummies        [][]int        `json:"dummies"`
	OptimizerSteps map[string]int `json:"optimizer_steps"`
	Remembered     int            `json:"remembered"`
}

// hashTraces identifies what training reads of a set: names, sites and directions, in order.
func hashTraces(traces dataset.Set) string {
	hash := sha256.New()
	var record []byte
	for _, trace := range traces {
		record = fmt.Appendf(record[:0], "%q %q %d ", trace.Name, trace.Site, trace.Len())
		for _, direction := range trace.Directions {
			record = append(record, byte(direction))
		}
		hash.Write(record)
	}
	return hex.EncodeToString(hash.Sum(nil))
}

func (r *run) optimizers() map[string]*nn.Optimizer {
	l := r.learner
	return map[string]*nn.Optimizer{
		"actor": l.actorOptimizer, "critic1": l.criticOptimizers[0], "critic2": l.criticOptimizers[1],
		"alpha": l.alphaOptimizer, "adapted": r.env.optimizer,
	}
}

func (r *run) weights() nn.Weights {
	weights := slices.Concat(r.agent.weights(), r.learner.logAlpha, r.learner.criticWeights(),
		r.fixed.classifier.Weights.Under("fixed."), r.env.classifier.Weights.Under("adapted."))
	for name, optimizer := range r.optimizers() {
		weights = append(weights, optimizer.State.Under(name+".")...)
	}
	return weights
}

// save writes the checkpoint, if the config names one.
func (r *run) save() error {
	if r.cfg.Checkpoint == "" {
		return nil
	}
	r.tick()
	state := checkpoint{Config: r.cfg, position: r.position, OptimizerSteps: map[string]int{}, Remembered: r.learner.replay.added}
	for name, optimizer := range r.optimizers() {
		state.OptimizerSteps[name] = optimizer.Steps
	}
	if r.Report.Steps > 0 {
		for _, episode := range r.episodes {
			state.Dummies = append(state.Dummies, episode.dummies())
		}
	}
	file, err := r.weights().File(r.agent.engine, checkpointKind, state)
	if err != nil {
		return err
	}
	file.Blobs = map[string][]byte{"replay": r.learner.replay.records}
	return modelfile.Write(r.cfg.Checkpoint, true, file)
}

// resume restores a run from its checkpoint.
func (r *run) resume(file modelfile.File) error {
	if err := r.restore(file); err != nil {
		return fmt.Errorf("cannot resume from %s: %w; delete it to start afresh", r.cfg.Checkpoint, err)
	}
	r.cfg.Logger.Info("resuming", "checkpoint", r.cfg.Checkpoint, "steps", r.Report.Steps)
	return nil
}

var errInconsistent = errors.New("its parts do not fit together")

func (r *run) restore(file modelfile.File) error {
	var state checkpoint
	if err := json.Unmarshal(file.Config, &state); err != nil {
		return err
	}
	differences := settings.Differences(&state.Config, &r.cfg)
	if state.Config.Seed != r.cfg.Seed {
		differences = append(differences, fmt.Sprintf("seed %d, not %d", state.Config.Seed, r.cfg.Seed))
	}
	if state.DataHash != r.DataHash {
		differences = append(differences, "other data")
	}
	if differences != nil {
		return fmt.Errorf("it is of a run with %s", strings.Join(differences, " and "))
	}
	if len(state.InGoodsample) != len(r.cfg.Data) {
		return errInconsistent
	}
	r.position = state.position

	classifier, err := attacks.Untrained(r.cfg.classifier())
	if err != nil {
		return err
	}
	if r.agent, err = newAgent(&r.cfg); err != nil {
		return err
	}
	if err := r.assemble(classifier); err != nil {
		return err
	}
	for name, optimizer := range r.optimizers() {
		optimizer.Steps = state.OptimizerSteps[name]
	}
	ring := r.learner.replay
	ring.added, ring.records = state.Remembered, file.Blobs["replay"]
	outsidePool := func(s slot) bool { return s.Trace < 0 || s.Trace >= len(r.pool) }
	if len(ring.records) != ring.len()*ring.recordBytes() || len(r.Slots) != len(r.episodes) ||
		len(state.Dummies) > len(r.episodes) || slices.ContainsFunc(r.Slots, outsidePool) {
		return errInconsistent
	}
	for i, dummies := range state.Dummies {
		r.episodes[i] = newEpisode(r.pool[r.Slots[i].Trace], r.cfg.Overhead, nil)
		for _, at := range dummies {
			r.episodes[i].Apply(Action{{at, 1}})
		}
	}
	return r.weights().Load(r.agent.engine, file.Tensors)
}
