package evaluate

import (
	"path/filepath"
	"slices"
	"strconv"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

func TestDefencesAndAttackersLearnFromTheTrainingPartAlone(t *testing.T) {
	cfg, spy := quick(t, "front:overhead=0.5"), &counter{}
	cfg.OwnAttacks = []attacks.Attack{spy}
	plan, err := NewPlan(t.Context(), cfg)
	require.NoError(t, err)
	r, err := plan.Run(t.Context())
	require.NoError(t, err)
	assert.Equal(t, []int{112, 16, 32}, []int{r.Data.Training, r.Data.Validation, r.Data.Test})

	split := plan.repeats[0]
	require.Len(t, spy.training, 2)
	for i, training := range spy.training {
		assert.ElementsMatch(t, namesOf(split.training.Set), namesOf(training))
		assert.ElementsMatch(t, namesOf(plan.subjects[0].runs[0].validation(split.trials[0])), namesOf(spy.validation[i]))
		assert.ElementsMatch(t, namesOf(cfg.Data), namesOf(slices.Concat(training, spy.validation[i], split.test.Set)))
	}
	unfitted, err := defenses.Builtin().Open(cfg.Defenses[0])
	require.NoError(t, err)
	_, spec, err := defenses.Fit(t.Context(), unfitted, split.training.Set, defenses.Draw{Copy: 1})
	require.NoError(t, err)
	assert.Equal(t, spec, "front:"+r.Defenses[0].Fitted)
}

func TestCostsAndWhereTheDummiesFall(t *testing.T) {
	r := mustRun(t, quick(t, "dump:overhead=0.5"))
	e := r.Defenses[0]
	assert.InDelta(t, 0.5, e.BandwidthOverhead, 0.01)
	assert.Zero(t, *e.TimeOverhead)
	assert.Equal(t, 1.0, e.Dummies.Outgoing[0])
	assert.Nil(t, r.Control.Dummies)
	assert.Equal(t, r.Control.Example.Name, e.Example.Name)
	assert.Equal(t, r.Control.Example.Len()*3/2, e.Example.Len())
}

func TestRepeatsHaveTheirOwnSeeds(t *testing.T) {
	cfg := quick(t, "random")
	cfg.Data, cfg.Repeats = sized(4, 40, 3), 3
	all := mustRun(t, cfg).Control
	cfg.Seed, cfg.Repeats = 2, 1
	assert.Empty(t, todo(t, cfg))
	assert.Equal(t, all.Repeats[2], mustRun(t, cfg).Control.Accuracy)
	assert.Greater(t, len(slices.Compact(slices.Clone(all.Repeats))), 1)
	assert.InDelta(t, (all.Repeats[0]+all.Repeats[1]+all.Repeats[2])/3, all.Accuracy, 1e-12)
}

func TestOpenWorld(t *testing.T) {
	cfg := quick(t, "perfect")
	cfg.Catalogue = offering(perfect)
	cfg.Data = relabel(sized(4, 40, 20), func(t dataset.Trace) string {
		if t.Site == "3" {
			return dataset.Unmonitored
		}
		return t.Site
	})
	r := mustRun(t, cfg)
	assert.True(t, r.Data.OpenWorld)
	assert.Equal(t, 3, r.Data.Sites)
	assert.Equal(t, attacks.OperatingPoint{TPR: 1, Precision: 1}, r.Control.OpenWorld[0])
	assert.Equal(t, 0.25, r.Defenses[0].OpenWorld[0].Precision)
	assert.Equal(t, AtChance, r.Defenses[0].Grade)
	assert.Contains(t, r.Verdict, "of monitored visits")
}

func TestOnePageIsBalancedAndTellsTheDefenceTheTrueSite(t *testing.T) {
	// It hides every site's length, but only if it is told the right site.
	level := padding("level", func(t dataset.Trace) int {
		site, err := strconv.Atoi(t.Site)
		if err != nil {
			return 0
		}
		return 200 * (3 - site)
	})
	cfg := quick(t, "level")
	cfg.Data, cfg.Catalogue, cfg.Protocol, cfg.Pages = sized(4, 80, 200), offering(level), OnePage, 3
	spy := &counter{}
	cfg.OwnAttacks = []attacks.Attack{spy}
	r := mustRun(t, cfg)
	assert.Equal(t, 0.5, r.Chance)
	assert.Greater(t, r.Control.Accuracy, 0.8)
	assert.Less(t, r.Defenses[0].Low, r.Chance)
	require.Len(t, r.Control.Sites, 3)
	assert.Equal(t, 32, r.Control.Sites[0].Traces)
	levelled := 0
	for _, training := range spy.training {
		assert.Len(t, training.BySite()[dataset.Unmonitored], len(training)/2)
		if training.Summary().MinLength >= 660 {
			levelled++
		}
	}
	assert.Equal(t, 3, levelled)
}

func TestDriftTestsWithinAndAcrossTheSets(t *testing.T) {
	cfg := quick(t, "random")
	cfg.Protocol = Drift
	cfg.Test = relabel(sized(4, 40, 21), func(t dataset.Trace) string { return map[string]string{"0": "1", "1": "0", "2": "2", "3": "3"}[t.Site] })
	r := mustRun(t, cfg)
	for _, a := range []AttackResult{r.Control.Best(), r.Defenses[0].Best()} {
		assert.Equal(t, []float64{1, 0.5, 1}, []float64{a.WithinEarlier.Accuracy, a.Retrained.Accuracy, a.WithinLater.Accuracy})
		assert.Empty(t, a.Trouble)
	}
	assert.Len(t, cfg.OwnAttacks[0].(*counter).training, 4, "one training serves both tests of the earlier set's attacker")
}

func TestSweeps(t *testing.T) {
	cfg := quick(t, "random", "none", "regulator")
	cfg.Sweeps = []Sweep{{overheadKey, []string{"0.3", "0.0001"}}}
	r := mustRun(t, cfg)
	require.Len(t, r.Defenses, 3)
	assert.Equal(t, &SweepPoint{"random", overheadKey, "0.3"}, r.Variants[0].Sweep)
	assert.InDelta(t, 0.3, r.Variants[0].BandwidthOverhead, 0.01)
	assert.Zero(t, r.Variants[1].BandwidthOverhead)
	var skipped []string
	for _, n := range r.Notices {
		if n.Kind == NotSwept {
			skipped = append(skipped, n.Defense)
		}
	}
	assert.Subset(t, skipped, []string{"none", "regulator:overhead=0.0001"})
	assert.Len(t, r.Variants, 5-len(skipped))

	cfg.Defenses, cfg.Sweeps = []string{"regulator:overhead=0.0001"}, nil
	_, err := Run(t.Context(), cfg)
	assert.ErrorContains(t, err, "out of reach", "only a sweep goes on without it")
}

func TestStudiesTrainEachAgentOnce(t *testing.T) {
	cfg := quick(t, "frugal", "frugal-online", "random")
	for _, key := range Studies() {
		cfg.Sweeps = append(cfg.Sweeps, Sweep{Key: key})
	}
	agents := slices.DeleteFunc(todo(t, cfg), func(title string) bool { return title[:15] != "train the agent" })
	assert.Len(t, agents, 1+3+3+3+6+1+1, "the default agent, and one for each other value")
}

func TestLearnedDefencesAreTrainedAsJobs(t *testing.T) {
	const agent = "input-length=500,classifier-epochs=1,encoder-epochs=1,goodsample-size=2,hidden=4,passes=1,parallel=4,batch=4,overhead=0.1"
	cfg := quick(t, "frugal:"+agent, "frugal-online:"+agent, "palette:set-size=2,overhead=0.8", "surakav:generator-steps=2,delta=0.5")
	cfg.Data, cfg.Dir = sites(4, 10), filepath.Join(cfg.Dir, "a,b:c")
	r := mustRun(t, cfg)
	assert.InDelta(t, 0.1, r.Defenses[0].BandwidthOverhead, 0.01)
	assert.InDelta(t, 0.1, r.Defenses[1].BandwidthOverhead, 0.03)
	assert.InDelta(t, 0.8, r.Defenses[2].BandwidthOverhead, 0.2)
	assert.Contains(t, r.Defenses[2].Fitted, "slot-share=")
	assert.Equal(t, "the site and the end of the load", r.Defenses[1].Told)
	assert.Contains(t, r.Notices, Notice{DefenseFailed, cfg.Defenses[3], "Its generator did not learn: the loads that it makes up are unlike the real ones."})
	assert.NotEmpty(t, noticeOf(r, Approximate))
	agents, err := filepath.Glob(filepath.Join(cfg.Dir, "agent-*"))
	require.NoError(t, err)
	assert.Len(t, agents, 2, "one agent's model and record")
	assert.Equal(t, r.Defenses, mustRun(t, cfg).Defenses)
}

func TestFullAddsEveryAttackAndDeepSE(t *testing.T) {
	cfg := quick(t)
	cfg.Full, cfg.Epochs = true, 1
	assert.Contains(t, noticeOf(mustRun(t, Config{Data: cfg.Data, Attacks: []string{forest}, Full: true, Dir: cfg.Dir}), NoDeepSE), "one has 40")

	cfg.Data = sized(2, 60, 20)
	titles := todo(t, cfg)
	for _, name := range attacks.Names() {
		assert.Contains(t, titles, "train "+name+" against none")
	}
	cfg.Attacks, cfg.OwnAttacks = []string{forest}, nil
	leak := mustRun(t, cfg).Control.Leak
	assert.Equal(t, "deepse-wf", leak.Method)
	assert.InDelta(t, 1, leak.MIBits, 0.05)
}

func TestBayesErrorIsNeverAboveAnAttacksError(t *testing.T) {
	// The test traces are easier than DeepSE-WF's, and too few for an estimate from the attacker's own features.
	cfg := quick(t)
	cfg.Full, cfg.Epochs, cfg.Attacks, cfg.OwnAttacks, cfg.Data = true, 1, []string{forest}, nil, sized(2, 60, 0)
	cfg.Test = sized(1, 4, 1)
	for _, marked := range slices.Concat(cfg.Data[:20], cfg.Test) {
		copy(marked.Directions, slices.Repeat([]dataset.Direction{dataset.Incoming}, marked.Len()))
	}
	control := mustRun(t, cfg).Control
	require.Equal(t, 1.0, control.Accuracy)
	assert.Equal(t, "deepse-wf", control.Method)
	assert.Zero(t, control.BER)
}

func TestMistakesAreFoundBeforeAnyWork(t *testing.T) {
	untimed := sites(2, 10)
	for i := range untimed {
		untimed[i].Times = nil
	}
	for want, change := range map[string]func(*Config){
		`unknown defence "nope"`:         func(c *Config) { c.Defenses = []string{"nope"} },
		`"typo" is not an attack`:        func(c *Config) { c.Defenses = []string{"frugal:classifier=typo"} },
		`unknown key "blocks"`:           func(c *Config) { c.Defenses = []string{"frugal:blocks=2"} },
		`key "overhead" is given twice`:  func(c *Config) { c.Defenses = []string{"frugal:overhead=1,overhead=2"} },
		"give overhead or delta":         func(c *Config) { c.Defenses = []string{"surakav:overhead=1,delta=0.2"} },
		`unknown attack "nope"`:          func(c *Config) { c.Attacks = []string{"nope"} },
		"sets its attack":                func(c *Config) { c.Attacks = []string{"df:validation=0"} },
		"reads the cells' times":         func(c *Config) { c.Data, c.Attacks = untimed, []string{"rf"} },
		"the test traces have only":      func(c *Config) { c.Test, c.Attacks = untimed, []string{"aligned"} },
		"attack varcnn: it reads":        func(c *Config) { c.Data, c.Attacks = untimed, []string{"varcnn:variant=original,input=directions"} },
		"kfp has no variants":            func(c *Config) { c.Attacks = []string{"kfp:variant=original"} },
		"defence duplex: trace":          func(c *Config) { c.Data, c.Defenses = untimed, []string{"duplex:overhead=1"} },
		"this defence needs times":       func(c *Config) { c.Data, c.Defenses = untimed, []string{"front"} },
		"needs a test set":               func(c *Config) { c.Protocol = Drift },
		"of 9 monitored pages":           func(c *Config) { c.Protocol, c.Pages = OnePage, 9 },
		"no shard 3 of 2":                func(c *Config) { c.Shard = Shard{3, 2} },
		"needs values":                   func(c *Config) { c.Sweeps = []Sweep{{Key: "n"}} },
		"0.3 is 30 %":                    func(c *Config) { c.Sweeps = []Sweep{{overheadKey, []string{"0.2", "30"}}} },
		"none of the defences can be":    func(c *Config) { c.Sweeps = []Sweep{{Key: "block-size"}} },
		"two traces are named":           func(c *Config) { c.Data = append(c.Data, c.Data[0]) },
		"at least two sites":             func(c *Config) { c.Data = sites(1, 10) },
		"no traces to train on":          func(c *Config) { c.Data = nil },
		"no traces are left for testing": func(c *Config) { c.Data = sites(3, 1) },
	} {
		cfg := quick(t, "random")
		change(&cfg)
		_, err := NewPlan(t.Context(), cfg)
		assert.ErrorContains(t, err, want)
	}
}
