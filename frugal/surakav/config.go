package surakav

import (
	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/online"
)

// Config holds the settings of a run. A zero field takes the default in its tag.
type Config struct {
	// Regulator is how the trained defence sends.
	Regulator online.SurakavConfig `json:"-"`

	// The paper has noise 500, width 512, 3 critic steps and a rate of 0.0002, for 940,000 steps: days on a processor.
	Noise       int     `json:"generator_noise" default:"32" range:"1,4096" help:"normal values that a load is made from"`
	Width       int     `json:"generator_width" default:"64" range:"4,2048" help:"the generator's layers have 1, 2 and 4 times this many units, and the critic's the reverse"`
	Steps       int     `json:"generator_steps" default:"10000" range:"1,100000000" help:"length of the training, in updates of the critic"`
	CriticSteps int     `json:"critic_steps" default:"1" range:"1,100" help:"updates of the critic per update of the generator"`
	Batch       int     `json:"generator_batch" default:"64" range:"2,4096" help:"real loads per update, and as many made-up ones"`
	Rate        float64 `json:"generator_rate" default:"0.001" range:">0,1" help:"RMSProp's rate"`
	// The paper's value.
	ObserverWeight *float64 `json:"observer_weight" default:"0.02" range:"0,100" help:"weight of the observer's cross-entropy in the generator's loss"`

	// Seed fixes the run, on one machine and thread count.
	Seed    uint64          `json:"seed"`
	Compute attacks.Compute `json:"-"`
	// Progress, if set, is called after each update of the critic.
	Progress func(done, total int) `json:"-"`
}
