package evaluate

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/jobs"
	"github.com/frugal-wf/frugal/internal/settings"
	"github.com/frugal-wf/frugal/online"
)

// The values of Config.Protocol.
const (
	// Standard has the attacker name the site. Traces of dataset.Unmonitored make it an open world.
	Standard = "standard"
	// OnePage has the attacker tell one page from the others, with as many traces of the page as of the rest.
	OnePage = "one-page"
	// Drift trains on Data and tests on Test, which was recorded later, and also trains and tests within each.
	Drift = "drift"
)

// Config says what to compare. Data and Dir are required.
type Config struct {
	// Data holds the undefended traces, each with a name of its own. Without Test, a fifth of them are set aside for testing.
	Data dataset.Set `json:"-"`
	Test dataset.Set `json:"-"`

	// Defenses are specs. Beyond the catalogue's, they may be traces:DIR for what another tool has defended, or frugal,
	// frugal-online, palette and surakav, which are trained here and take the settings of their training as keys.
	// So is duplex, if it is given such keys.
	Defenses []string `json:"defenses"`
	// Catalogue opens the specs. The default is defenses.Builtin, with what online.AddTo adds.
	Catalogue *defenses.Catalogue `json:"-"`
	Link      defenses.Link       `json:"link"`
	Sweeps    []Sweep             `json:"sweeps,omitempty"`

	// Attacks are name[:key=value,…], with the settings of attacks.Config as keys. Without any, and without OwnAttacks,
	// it is the default attack or, if Full is set, every one that the traces allow.
	Attacks []string `json:"attacks"`
	// OwnAttacks are run too, from several goroutines at once. Stored results go by an attack's name, so change the
	// name when the attack changes.
	OwnAttacks []attacks.Attack `json:"-"`
	// Full also takes the Bayes error and the leak from five folds of DeepSE-WF, with its default embeddings.
	Full bool `json:"full"`

	Protocol string `json:"protocol" default:"standard" oneof:"standard,one-page,drift" help:"standard (a closed or an open world), one-page, or drift from --data to --test"`
	Pages    int    `json:"pages,omitempty" range:"1,100000" help:"pages that one-page monitors in turn (default: all)"`
	Repeats  int    `json:"repeats" default:"1" range:"1,100" help:"runs, each with its own seed and split"`
	Epochs   int    `json:"epochs,omitempty" range:"1,100000" help:"passes of every attack over the training traces (default: the attack's own)"`
	// Seed is the first repeat's. Each later one adds 1.
	Seed uint64 `json:"seed"`

	// Dir keeps the finished jobs. Runs of any data and settings may share one.
	Dir   string `json:"-"`
	Shard Shard  `json:"-"`
	// Jobs is how many run side by side, sharing Compute.Threads. The default is one for each core, up to 8.
	Jobs    int             `json:"-"`
	Compute attacks.Compute `json:"-"`
	// Logger, if set, hears of each job.
	Logger *slog.Logger `json:"-"`
	// Progress, if set, is called with the share of this call's training that is done. Calls do not overlap.
	Progress func(done float64) `json:"-"`
}

// Shard picks every Count-th job, from the Index-th on, counting from 1. The zero value picks all.
type Shard struct{ Index, Count int }

func (s Shard) has(job int) bool { return s.Count == 0 || job%s.Count == s.Index-1 }

// resolve fills in the defaults and checks the settings.
func (cfg *Config) resolve() error {
	if err := cmp.Or(settings.Resolve(cfg), cfg.Link.Check()); err != nil {
		return err
	}
	switch s := cfg.Shard; {
	case cfg.Dir == "":
		return errors.New("no folder was given to keep the jobs in")
	case s != Shard{} && (s.Index < 1 || s.Index > s.Count):
		return fmt.Errorf("there is no shard %d of %d; they count from 1", s.Index, s.Count)
	case cfg.Jobs < 0:
		return fmt.Errorf("jobs is %d; give 1 or more, or 0 for the default", cfg.Jobs)
	case cfg.Protocol == Drift && len(cfg.Test) == 0:
		return errors.New("the drift protocol needs a test set: the traces that were recorded later")
	case cfg.Pages > 0 && cfg.Protocol != OnePage:
		return errors.New("pages is a setting of the one-page protocol")
	}
	if cfg.Catalogue == nil {
		cfg.Catalogue = new(defenses.Builtin())
		online.AddTo(cfg.Catalogue)
	}
	if cfg.Logger == nil {
		cfg.Logger = slog.New(slog.DiscardHandler)
	}
	if cfg.Progress == nil {
		cfg.Progress = func(float64) {}
	}
	return cmp.Or(jobs.CheckNames(cfg.Data), jobs.CheckNames(cfg.Test), cfg.Data.Validate(), cfg.Test.Validate())
}
