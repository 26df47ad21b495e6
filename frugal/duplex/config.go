package duplex

import (
	"errors"
	"time"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/internal/pacing"
	"github.com/frugal-wf/frugal/internal/settings"
	"github.com/frugal-wf/frugal/online"
)

// Config holds the settings of a run. A zero field takes the default in its tag.
type Config struct {
	// Rules bound what the policy can do. With a Delay of 0, MaxWait is 0 too.
	Rules online.DuplexRules `json:"-"`

	// The budget. Costs are as [defenses.Costs] defines them.
	Overhead     float64  `json:"overhead" default:"0.8" range:"0.1,10" help:"the bandwidth overhead to stay within"`
	Delay        *float64 `json:"delay" default:"1.5" range:"0,30" help:"the mean delay of a cell to stay within, in seconds; 0 delays no cell"`
	TimeOverhead float64  `json:"time_overhead" default:"0.1" range:">0,10" help:"the time overhead to stay within"`
	Slowdown     float64  `json:"slowdown" default:"1.2" range:">0,100" help:"the time overhead to stay within when delays propagate"`

	LeakOrder float64 `json:"leak_order" default:"2" range:"1,8" help:"order of the information that the reward measures: 1 is Shannon's, and higher ones come closer to an attacker's accuracy"`
	Updates   int     `json:"policy_updates" default:"8000" range:"1,100000000" help:"length of the training, in updates from 512 defended loads each"`
	Width     int     `json:"policy_width" default:"32" range:"4,512" help:"units in each of the two hidden layers of an end's network"`
	Rate      float64 `json:"policy_rate" default:"0.0012" range:">0,1" help:"Adam's rate"`

	// Seed fixes the run, on one machine.
	Seed    uint64          `json:"seed"`
	Compute attacks.Compute `json:"-"`

	// Checkpoint, if set, is a file that Train saves its state to and, when it exists, resumes from.
	Checkpoint string `json:"-"`
	// CheckpointEvery is the time between saves, by default a minute. Cancellation saves too.
	CheckpointEvery time.Duration `json:"-"`
	// Progress, if set, is called after each update.
	Progress func(Progress) `json:"-"`
}

// Resolve gives the unset settings their defaults, and returns an error unless all are valid and agree.
func (cfg *Config) Resolve() error {
	if err := settings.Resolve(cfg); err != nil {
		return err
	}
	if *cfg.Delay == 0 && cfg.Rules.MaxWait == nil {
		cfg.Rules.MaxWait = new(0.0)
	}
	if err := settings.Resolve(&cfg.Rules); err != nil {
		return err
	}
	if (*cfg.Delay == 0) != (*cfg.Rules.MaxWait == 0) {
		return errors.New("delay and max-wait must both be 0, or neither; to delay no cell, give only delay")
	}
	_, err := cfg.pacing()
	return err
}

// pacing returns the resolved rules in the form in which they are rolled out.
func (cfg *Config) pacing() (pacing.Rules, error) {
	return pacing.NewRules(cfg.Rules.Epoch, *cfg.Rules.MaxWait, *cfg.Rules.Follow)
}
