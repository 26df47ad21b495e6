package frugal

import (
	"errors"
	"slices"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/internal/checkpoint"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/settings"
)

const checkpointKind = "frugal-checkpoint"

// savedRun is the configuration in a checkpoint's file. The replay ring is its one blob.
type savedRun struct {
	Config Config `json:"config"`
	position
	// Dummies lists, for each running episode, the positions of the dummies in its trace. It is nil before the first step.
	Dummies        [][]int        `json:"dummies"`
	OptimizerSteps map[string]int `json:"optimizer_steps"`
	Remembered     int            `json:"remembered"`
}

func (r *run) learners() checkpoint.Learners {
	l := r.learner
	return checkpoint.Learners{
		Engine: r.agent.engine,
		Weights: slices.Concat(r.agent.weights(), l.logAlpha, l.criticWeights(),
			r.fixed.classifier.Weights.Under("fixed."), r.env.classifier.Weights.Under("adapted.")),
		Optimizers: map[string]*nn.Optimizer{
			"actor": l.actorOptimizer, "critic1": l.criticOptimizers[0], "critic2": l.criticOptimizers[1],
			"alpha": l.alphaOptimizer, "adapted": r.env.optimizer,
		},
	}
}

// save writes the checkpoint, if the config names one.
func (r *run) save() error {
	r.tick()
	learners, ring := r.learners(), r.learner.replay
	state := savedRun{Config: r.cfg, position: r.position, OptimizerSteps: learners.Steps(), Remembered: ring.added}
	if r.Report.Steps > 0 {
		for _, episode := range r.episodes {
			state.Dummies = append(state.Dummies, episode.dummies())
		}
	}
	return r.checkpoint.Save(state, learners, map[string][]byte{"replay": ring.records})
}

var errInconsistent = errors.New("its parts do not fit together")

func (r *run) restore(state savedRun, file modelfile.File) error {
	differences := settings.Differences(&state.Config, &r.cfg)
	if err := checkpoint.CheckSameRun(differences, state.Config.Seed, r.cfg.Seed, state.DataHash == r.DataHash); err != nil {
		return err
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
	return r.learners().Load(file, state.OptimizerSteps)
}
