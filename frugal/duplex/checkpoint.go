package duplex

import (
	"slices"

	"github.com/frugal-wf/frugal/internal/checkpoint"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/settings"
	"github.com/frugal-wf/frugal/online"
)

const checkpointKind = "duplex-checkpoint"

// savedRun is all of a trainer that outlasts an update, but for its tensors. Random streams follow from the seed and Done.
type savedRun struct {
	Config         Config             `json:"config"`
	Rules          online.DuplexRules `json:"rules"`
	DataHash       string             `json:"data_hash"`
	Done           int                `json:"done"`
	Round          int                `json:"round"`
	OptimizerSteps map[string]int     `json:"optimizer_steps"`

	Aims      costs   `json:"aims"`
	Spent     costs   `json:"spent"`
	Base      costs   `json:"base"`
	LogPrices costs   `json:"log_prices"`
	Judged    float64 `json:"judged"`
	Right     float64 `json:"right"`
}

func (t *trainer) learners() checkpoint.Learners {
	c, b := t.policy[client], t.policy[bridge]
	return checkpoint.Learners{
		Engine:     t.engine,
		Weights:    slices.Concat(c.weights.Under("client."), b.weights.Under("bridge."), t.classifier.weights.Under("classifier.")),
		Optimizers: map[string]*nn.Optimizer{"client": c.optimizer, "bridge": b.optimizer, "classifier": t.classifier.optimizer},
	}
}

func (t *trainer) save() error {
	b, c, learners := t.budget, t.classifier, t.learners()
	return t.checkpoint.Save(savedRun{
		Config: t.cfg, Rules: t.cfg.Rules, DataHash: t.dataHash, Done: t.done, Round: t.round, OptimizerSteps: learners.Steps(),
		Aims: b.aims, Spent: b.spent, Base: b.base, LogPrices: b.logPrices, Judged: c.judged, Right: c.right,
	}, learners, nil)
}

func (t *trainer) restore(saved savedRun, file modelfile.File) error {
	differences := slices.Concat(settings.Differences(&saved.Config, &t.cfg), settings.Differences(&saved.Rules, &t.cfg.Rules))
	if err := checkpoint.CheckSameRun(differences, saved.Config.Seed, t.cfg.Seed, saved.DataHash == t.dataHash); err != nil {
		return err
	}
	b, c := t.budget, t.classifier
	t.done, t.round, c.judged, c.right = saved.Done, saved.Round, saved.Judged, saved.Right
	b.aims, b.spent, b.base, b.logPrices = saved.Aims, saved.Spent, saved.Base, saved.LogPrices
	return t.learners().Load(file, saved.OptimizerSteps)
}
