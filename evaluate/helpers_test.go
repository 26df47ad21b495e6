package evaluate

import (
	"context"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/libtorch/torchtest"
)

func TestMain(m *testing.M) { torchtest.Main(m) }

// forest is a built-in attack that trains in a moment.
const forest = "kfp:trees=10"

func sites(count, visits int) dataset.Set {
	return dataset.Synthetic(dataset.SyntheticConfig{Sites: count, Visits: visits, MeanCells: 150})
}

// sized returns loads whose sites differ only in length: by gap cells from one to the next, with 10 of noise.
func sized(count, visits, gap int) (traces dataset.Set) {
	random := rand.New(rand.NewPCG(1, uint64(gap)))
	for site := range count {
		for visit := range visits {
			t := dataset.Trace{Name: strconv.Itoa(site) + "-" + strconv.Itoa(visit), Site: strconv.Itoa(site)}
			for cell := range 60 + gap*site + random.IntN(10) {
				t.Directions = append(t.Directions, []dataset.Direction{dataset.Outgoing, dataset.Incoming}[min(cell%4, 1)])
				t.Times = append(t.Times, (float64(cell)+random.Float64())/100)
			}
			traces = append(traces, t)
		}
	}
	return traces
}

// quick returns a config whose attacker is a counter.
func quick(t *testing.T, specs ...string) Config {
	return Config{Data: sized(4, 40, 20), Defenses: specs, OwnAttacks: []attacks.Attack{&counter{}}, Dir: t.TempDir(), Compute: attacks.Compute{Threads: 2}}
}

func mustRun(t *testing.T, cfg Config) *Results {
	t.Helper()
	results, err := Run(t.Context(), cfg)
	require.NoError(t, err)
	return results
}

// todo lists the jobs that a run would do.
func todo(t *testing.T, cfg Config) (titles []string) {
	t.Helper()
	plan, err := NewPlan(t.Context(), cfg)
	require.NoError(t, err)
	for _, job := range plan.Jobs() {
		if !job.Done {
			titles = append(titles, job.Title)
		}
	}
	return titles
}

// offering returns the built-in catalogue with the given defences added.
func offering(own ...defenses.Defense) *defenses.Catalogue {
	catalogue := defenses.Builtin()
	for _, d := range own {
		catalogue.Add(d.Name(), func(*defenses.Params) (defenses.Defense, error) { return d, nil })
	}
	return &catalogue
}

// padding returns a defence that puts so many dummies before each trace.
func padding(name string, dummies func(t dataset.Trace) int) defenses.Defense {
	return defenses.PerTrace(name, func(t dataset.Trace, _ *rand.Rand) (dataset.Trace, error) {
		return defenses.InsertOutgoing(t, []int{dummies(t)}), nil
	})
}

// telltale encodes the label in its padding.
var telltale = padding("telltale", func(t dataset.Trace) int {
	site, _ := strconv.Atoi(t.Site)
	return 40 * site
})

// perfect gives every trace of up to 200 cells a direction the same cells at the same times.
var perfect = defenses.PerTrace("perfect", func(t dataset.Trace, _ *rand.Rand) (dataset.Trace, error) {
	waiting := map[dataset.Direction]int{}
	for _, direction := range t.Directions {
		waiting[direction]++
	}
	out := dataset.Trace{Name: t.Name, Site: t.Site}
	for cell := range 400 {
		direction := dataset.Direction(1 - 2*(cell%2))
		out.Directions, out.Times, out.Dummy = append(out.Directions, direction), append(out.Times, 100+float64(cell)/100), append(out.Dummy, waiting[direction] <= 0)
		waiting[direction]--
	}
	return out, nil
})

// counter is an attack that names the site whose mean length is nearest. It notes what it was given.
type counter struct {
	// blindIfDefended makes it learn nothing from defended traces.
	blindIfDefended bool

	mu                   sync.Mutex
	training, validation []dataset.Set
}

func (*counter) Name() string { return "counter" }

func (c *counter) Fit(ctx context.Context, task attacks.Task) (attacks.Classifier, error) {
	training, err := task.Training(ctx, 1)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.training, c.validation = append(c.training, training), append(c.validation, task.Validation)
	means, bySite := make(lengths, len(task.Sites)), training.BySite()
	for i, site := range task.Sites {
		if !c.blindIfDefended || !task.Defended {
			means[i] = float64(bySite[site].Summary().Cells) / float64(len(bySite[site]))
		}
	}
	return means, err
}

type lengths []float64

func (means lengths) Logits(_ context.Context, traces dataset.Set) (logits [][]float32, _ error) {
	for _, t := range traces {
		var row []float32
		for _, mean := range means {
			row = append(row, -float32(math.Abs(float64(t.Len())-mean))/4)
		}
		logits = append(logits, row)
	}
	return logits, nil
}

func namesOf(traces dataset.Set) (names []string) {
	for _, t := range traces {
		names = append(names, t.Name)
	}
	return names
}

// noticeOf returns the text of the first notice of a kind, or "".
func noticeOf(r *Results, kind NoticeKind) string {
	if i := slices.IndexFunc(r.Notices, func(n Notice) bool { return n.Kind == kind }); i >= 0 {
		return r.Notices[i].Text
	}
	return ""
}
