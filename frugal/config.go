package frugal

import (
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/settings"
)

// Compute says where and how arithmetic runs. Its zero value picks the fastest that the machine offers.
type Compute = attacks.Compute

// Config holds every setting of a run. Only Data is required: a zero field takes the default in its tag. Where zero is
// a meaningful choice the field is a pointer, set as in Epsilon: new(0.0).
//
// "Artifact" is the code that the paper's authors published. docs/frugal.md tabulates where the two differ.
type Config struct {
	// Data holds the undefended traces to learn from.
	Data dataset.Set `json:"-"`

	Overhead float64 `json:"overhead" default:"0.3" range:">0,10" help:"dummy cells per real cell, as a fraction"`
	// As published, the learner settles on arbitrary blocks within seconds and does worse than random places. The
	// tuned recipe keeps the method and its objective, and changes the settings that have a paper tag.
	Recipe string `json:"recipe" default:"tuned" oneof:"tuned,paper" help:"the defaults to start from: tuned, or paper for the method as published"`

	InputLength   int `json:"input_length" default:"5000" range:"500,50000" help:"d: cells of a trace that the agent and the classifier read"`
	BlockSize     int `json:"block_size" default:"5" range:"1,100" help:"K: cells per block"`
	BlocksPerStep int `json:"blocks_per_step" default:"5" range:"1,100" help:"n: blocks chosen in a step"`
	// The paper draws Poisson counts with rate π(a|s) and never uses them; the artifact always inserts one cell.
	// A bare draw would mostly insert nothing, so the default is one cell plus the draw.
	Counts string `json:"counts" default:"poisson" oneof:"poisson,one" help:"dummies per chosen block: poisson, for 1 + Poisson(its probability), or one"`
	// The paper's prose and the artifact take the likeliest blocks; its Algorithm 1 samples. Training always samples.
	// The likeliest blocks are the same few at every step, so the tuned recipe defends as it trained.
	Selection string `json:"selection" default:"sample" paper:"top" oneof:"sample,top" help:"how a trained agent picks blocks: sample from its policy, or take the top ones"`

	Classifier       string   `json:"classifier" default:"df-small" help:"the attack network that gives the reward"`
	ClassifierEpochs int      `json:"classifier_epochs" range:"1,100000" help:"epochs of the classifier's pre-training (default: 30, and up to 100 for a small set)"`
	ClassifierBatch  int      `json:"classifier_batch" default:"64" range:"2,4096" help:"traces per step of the classifier's pre-training"`
	ClassifierRate   float64  `json:"classifier_rate" range:">0,1" help:"learning rate of the classifier's pre-training (default: the attack's own)"`
	Validation       *float64 `json:"validation" default:"0.1" range:"0,0.5" help:"share of the traces that picks the best epoch of each pre-training"`

	// No source says how the encoder is pre-trained.
	EncoderEpochs int     `json:"encoder_epochs" default:"30" range:"1,100000" help:"epochs of the encoder's pre-training"`
	EncoderBatch  int     `json:"encoder_batch" default:"128" range:"2,4096" help:"traces per step of the encoder's pre-training"`
	EncoderRate   float64 `json:"encoder_rate" default:"0.001" range:">0,1" help:"Adam's rate for the encoder"`
	// Raw states are large and nearly all alike, so that one step of Adam can silence a hidden unit for good.
	StateScale *float64 `json:"state_scale" default:"0.1" paper:"0" range:"0,100" help:"standard deviation that states are scaled to, once centred; 0 leaves them raw"`

	GoodsampleSize       int      `json:"goodsample_size" default:"20" range:"1,1000000" help:"traces per site that the agent trains on"`
	GoodsampleConfidence *float64 `json:"goodsample_confidence" default:"0.9" range:"0,1" help:"probability that the classifier must give a trace's own site"`

	// The paper's value. The artifact rewards 1 − f(y|x) instead, and has no ε.
	Epsilon *float64 `json:"epsilon" default:"0.01" range:"0,100" help:"ε: weight of the other sites in the reward"`
	// The paper gives no interval. The artifact fine-tunes on two copies of one trace, which spoils batch normalisation.
	TuneEvery int      `json:"tune_every" default:"5" range:"1,1000" help:"U: steps of each trace between fine-tunings of the classifier"`
	TuneShare *float64 `json:"tune_share" default:"0.125" range:"0,1" help:"share of the defended traces that fine-tuning learns from; 0 keeps the classifier fixed"`
	TuneRate  float64  `json:"tune_rate" default:"0.001" range:">0,1" help:"Adam's rate for fine-tuning"`
	// Fine-tuning soon knows Goodsample by heart. Its reward is then near zero whatever the agent does, and an agent
	// with no other teacher drifts until it no longer fools even the classifier that it started from.
	FixedShare *float64 `json:"fixed_share" default:"0.5" paper:"0" range:"0,1" help:"share of the episodes rewarded by the classifier as pre-training left it"`

	Passes   int `json:"passes" range:"1,100000" help:"episodes per Goodsample trace (default: 1, and up to 16 to give a small set 40,000 steps)"`
	Parallel int `json:"parallel" default:"64" range:"1,4096" help:"traces stepped together"`
	Hidden   int `json:"hidden" default:"125" range:"1,4096" help:"hidden units of the actor and each critic"`
	// The paper's value; the artifact has 0.99.
	Gamma *float64 `json:"gamma" default:"0.9" range:"0,1" help:"γ: the discount"`
	// The paper does not say. The artifact sums n values yet bootstraps from one, which shrinks the discount n-fold.
	Combine string `json:"combine" default:"mean" oneof:"mean,sum" help:"how the chosen blocks' values make one: mean or sum"`
	// A step moves the reward by a few hundredths of what traces differ by. Subtracting what the trace would earn if
	// its reward stayed put leaves the critics only that small part to learn.
	Baseline string `json:"baseline" default:"standstill" paper:"none" oneof:"standstill,none" help:"what the critics' values are relative to: standstill, or none"`
	// Neighbouring blocks are nearly the same action, and a run is too short to value each by itself.
	CriticKnots *int    `json:"critic_knots" default:"16" paper:"0" range:"0,1000" help:"values per critic, interpolated over the blocks; 0 gives each block its own"`
	Alpha       float64 `json:"alpha" default:"0.5" paper:"0.01" range:">0,100" help:"α: the first weight of the entropy bonus"`
	// The paper's H0 is minus the number of blocks and the artifact's −5. Entropy is never negative, so α can only fall.
	TargetEntropy *float64 `json:"target_entropy" default:"0" paper:"-5" range:"-100000,100" help:"the constant part of H0, the entropy in nats that α steers towards"`
	EntropyShare  *float64 `json:"entropy_share" default:"0.975" paper:"0" range:"0,1" help:"the other part of H0, as a share of the highest entropy possible"`
	ActorRate     float64  `json:"actor_rate" default:"0.0003" range:">0,1" help:"Adam's rate for the actor"`
	CriticRate    float64  `json:"critic_rate" default:"0.001" paper:"0.003" range:">0,1" help:"Adam's rate for the critics"`
	AlphaRate     float64  `json:"alpha_rate" default:"0.003" paper:"0.0003" range:">0,1" help:"Adam's rate for log α"`
	// A step's effect is mostly noise, which a steady rate keeps chasing.
	Anneal *float64 `json:"anneal" default:"1" paper:"0" range:"0,1" help:"share by which the actor's and the critics' rates fall, evenly, over the run"`
	// The artifact's soft update. The paper copies the critics whole, at an interval that it does not give.
	Tau            float64 `json:"tau" default:"0.005" range:">0,1" help:"τ: how far the target critics move at each refresh; 1 copies"`
	TargetEvery    int     `json:"target_every" default:"5" range:"1,1000000" help:"updates between refreshes of the target critics"`
	Batch          int     `json:"batch" default:"128" paper:"32" range:"1,4096" help:"transitions per update"`
	StepsPerUpdate int     `json:"steps_per_update" default:"32" range:"1,100000" help:"steps, summed over traces, per update of the actor and critics"`
	// The artifact's never fills. Rewards go stale as the classifier adapts, and memory must stay flat.
	Replay int `json:"replay" default:"131072" range:"2,4000000" help:"transitions kept for replay"`

	// Seed fixes the run, on one machine and thread count.
	Seed    uint64  `json:"seed"`
	Compute Compute `json:"-"`

	// Checkpoint, if set, is a file that Train saves its state to and, when it exists, resumes from.
	Checkpoint string `json:"-"`
	// CheckpointEvery is the time between saves, by default a minute. Cancellation saves too, once pre-training is done.
	CheckpointEvery time.Duration `json:"-"`
	// Holdout holds undefended traces on which the policy is measured as it learns. They never influence it.
	// By default they are traces of Data outside Goodsample or, if there are too few, Goodsample's own.
	Holdout dataset.Set `json:"-"`
	// Progress, if set, is called often. Logger, if set, gets each loss at regular points of the run.
	Progress func(Progress) `json:"-"`
	Logger   *slog.Logger   `json:"-"`
}

// Progress says how far a phase of training has come.
type Progress struct {
	// Phase is "classifier" or "encoder", which count epochs, or "policy", which counts dummy cells.
	Phase       string
	Done, Total int
}

// Limits on what several settings multiply to.
const (
	maxPeriodSteps = 16384
	maxReplayBytes = 8e9
)

// Resolve fills in the defaults and checks the settings, as [Train] does first.
func (cfg *Config) Resolve() error {
	if err := settings.ResolveWith(cfg, cfg.Recipe); err != nil {
		return err
	}
	if cfg.Progress == nil {
		cfg.Progress = func(Progress) {}
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	if *cfg.CriticKnots == 1 {
		return errors.New("critic-knots is 1, which gives all blocks one value; give 0, or 2 or more")
	}
	if cfg.Replay <= cfg.Batch {
		return fmt.Errorf("replay is %d; it must hold more than one batch of %d", cfg.Replay, cfg.Batch)
	}
	if steps := cfg.Parallel * cfg.TuneEvery; steps > maxPeriodSteps {
		return fmt.Errorf("parallel times tune-every is %d steps between fine-tunings; the limit is %d", steps, maxPeriodSteps)
	}
	if bytes := cfg.Replay * newReplay(cfg).recordBytes(); bytes > maxReplayBytes {
		return fmt.Errorf("a replay of %d transitions would take %d GB; the limit is %d GB", cfg.Replay, bytes/1e9, int(maxReplayBytes/1e9))
	}
	if networks := attacks.Networks(); !slices.Contains(networks, cfg.Classifier) {
		return fmt.Errorf("classifier: %q is not an attack that is one network; choose one of %s", cfg.Classifier, strings.Join(networks, ", "))
	}
	return nil
}

// withoutData returns a copy that keeps no traces alive.
func (cfg *Config) withoutData() Config {
	settingsOnly := *cfg
	settingsOnly.Data, settingsOnly.Holdout = nil, nil
	return settingsOnly
}

// blocks returns the size of the state, and the number of actions.
func (cfg *Config) blocks() int { return cfg.InputLength / cfg.BlockSize }

// allowedBlocks returns how many blocks may be chosen in a trace of the given length.
//
// The paper redraws blocks past the trace's end; the artifact allows the whole blocks, which we follow. A trace shorter
// than one block still has the first, so that every budget can be spent.
func (cfg *Config) allowedBlocks(cells int) int {
	return min(max(cells/cfg.BlockSize, 1), cfg.blocks())
}

// reportEpochs returns a callback that logs the epochs of a pre-training.
func (cfg *Config) reportEpochs(phase string) func(attacks.Epoch) {
	return func(e attacks.Epoch) {
		cfg.Logger.Debug(phase, "epoch", e.Number, "loss", e.Loss, "validation_accuracy", e.ValidationAccuracy)
		cfg.Progress(Progress{phase, e.Number, e.Of})
	}
}
