package evaluate

import (
	"slices"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// FormatVersion goes up when a key of [Results] is removed or changes its meaning.
const FormatVersion = 1

// Results is the outcome of an evaluation. All shares are fractions. With repeats, figures are means over them.
type Results struct {
	FormatVersion int `json:"format_version"`
	// Run is the same for two evaluations only if they have the same traces, defences and settings.
	Run string `json:"run"`
	// Verdict is the outcome in a few plain sentences.
	Verdict string   `json:"verdict"`
	Notices []Notice `json:"notices"`
	// Chance is the accuracy of always naming the commonest label.
	Chance  float64 `json:"chance"`
	Control Entry   `json:"control"`
	// Defenses follows Config.Defenses. Variants holds the sweeps' runs.
	Defenses []Entry `json:"defenses"`
	Variants []Entry `json:"variants"`
	Data     Data    `json:"data"`
	// Settings has the defaults filled in, and no traces.
	Settings Config `json:"settings"`
	// Command is for the caller to fill in: the words of a command line that repeats the run.
	Command []string `json:"command,omitempty"`
}

// Entries lists the control, the defences and the sweeps' variants.
func (r *Results) Entries() []Entry { return slices.Concat([]Entry{r.Control}, r.Defenses, r.Variants) }

// Data describes the first repeat's traces.
type Data struct {
	// Sites counts the monitored ones.
	Sites     int  `json:"sites"`
	OpenWorld bool `json:"open_world"`
	// Test counts the traces that were used.
	Training   int `json:"training_traces"`
	Validation int `json:"validation_traces"`
	Test       int `json:"test_traces"`
	// SHA256 is a digest of all the traces that were given.
	SHA256 string `json:"sha256"`
}

// Entry is the outcome for one defence.
type Entry struct {
	// Name is the spec. Fitted gives the knob that met its overhead in the first repeat.
	Name   string      `json:"name"`
	Fitted string      `json:"fitted,omitempty"`
	Sweep  *SweepPoint `json:"sweep,omitempty"`

	Grade   Grade  `json:"grade"`
	Verdict string `json:"verdict"`
	// Score, Sites and OpenWorld are those of BestAttack, the retrained attack with the highest accuracy.
	Score
	BestAttack string `json:"best_attack"`
	Costs
	// Leak is nil if there are too few traces to estimate it.
	*Leak
	// Told says what the defence knew beyond the cells so far. Traits is nil for another tool's traces.
	Told   string           `json:"told"`
	Traits *defenses.Traits `json:"traits"`

	Attacks []AttackResult `json:"attacks"`
	// Sites is summed over the repeats. Under OnePage it has each page's trial: its traces and as many of the others.
	Sites []attacks.SiteResult `json:"sites"`
	// OpenWorld is set in an open world, and under OnePage.
	OpenWorld attacks.OpenWorld `json:"open_world,omitempty"`
	// Dummies and Example are the first repeat's. Example is the same test trace in every entry.
	Dummies *Placement    `json:"dummies"`
	Example dataset.Trace `json:"-"`
}

// Score is an accuracy and its 95 % confidence interval.
type Score struct {
	Accuracy float64 `json:"accuracy"`
	Low      float64 `json:"accuracy_low"`
	High     float64 `json:"accuracy_high"`
	// Repeats has each repeat's accuracy.
	Repeats []float64 `json:"accuracy_by_repeat"`
}

// AttackResult is one attack's outcome against one defence.
type AttackResult struct {
	Name      string `json:"name"`
	Retrained Score  `json:"retrained"`
	// Fixed is the score of the control's attacker, who has never seen the defence. It is no measure of protection.
	Fixed *Score `json:"fixed"`
	// Trouble, if set, says why Retrained tells nothing about the defence.
	Trouble string `json:"trouble,omitempty"`
	// CutShare is the share of the real cells that lie past the end of the attack's input.
	CutShare float64 `json:"cut_share"`
	// Under Drift, Retrained goes from the earlier set to the later, and these two stay within one set.
	WithinEarlier *Score `json:"within_earlier,omitempty"`
	WithinLater   *Score `json:"within_later,omitempty"`
}

// Best returns the result of BestAttack.
func (e Entry) Best() AttackResult {
	for _, a := range e.Attacks {
		if a.Name == e.BestAttack {
			return a
		}
	}
	return AttackResult{}
}
