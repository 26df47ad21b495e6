package evaluate

import (
	"bytes"
	"encoding/json"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/frugal-wf/frugal/attacks"
	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
)

// stored returns a config with every kind of job that needs no libtorch.
func stored(dir string) Config {
	return Config{Data: sites(4, 10), Defenses: []string{"front:overhead=0.5", "palette:set-size=2"}, Attacks: []string{forest}, Dir: dir, Jobs: 1}
}

// onLog returns a logger that calls do as each job starts, and again before its result is stored.
func onLog(do func(line []byte)) *slog.Logger {
	return slog.New(slog.NewTextHandler(writerFunc(do), &slog.HandlerOptions{Level: slog.LevelDebug}))
}

type writerFunc func([]byte)

func (f writerFunc) Write(line []byte) (int, error) { f(line); return len(line), nil }

func asJSON(t *testing.T, r *Results) string {
	content, err := json.MarshalIndent(r, "", " ")
	require.NoError(t, err)
	return string(content)
}

func TestARunThatIsKilledInEveryJobResumesToTheSameResults(t *testing.T) {
	const dirKey, lastKey = "EVALUATE_TEST_DIR", "EVALUATE_TEST_LAST_LINE"
	if dir := os.Getenv(dirKey); dir != "" {
		cfg, lines := stored(dir), 0
		cfg.Logger = onLog(func([]byte) {
			if lines++; strconv.Itoa(lines) == os.Getenv(lastKey) {
				_ = syscall.Kill(os.Getpid(), syscall.SIGKILL)
				select {}
			}
		})
		mustRun(t, cfg)
		return
	}
	cfg := stored(t.TempDir())
	// Each process finishes one job, and dies as the next one starts or just before it is stored.
	for left := len(todo(t, cfg)); left > 1; left-- {
		child := exec.Command(os.Args[0], "-test.run=^"+t.Name()+"$")
		child.Env = append(os.Environ(), dirKey+"="+cfg.Dir, lastKey+"="+strconv.Itoa(3+left%2))
		require.EqualError(t, child.Run(), "signal: killed")
		require.Len(t, todo(t, cfg), left-1)
	}
	assert.Equal(t, asJSON(t, mustRun(t, stored(t.TempDir()))), asJSON(t, mustRun(t, cfg)))
}

func TestShardsShareTheJobsAndDoNoneTwice(t *testing.T) {
	whole := stored(t.TempDir())
	jobs, want := len(todo(t, whole)), asJSON(t, mustRun(t, whole))

	var started atomic.Int64
	shard := func(dir string, index int) Config {
		cfg := stored(dir)
		cfg.Shard, cfg.Logger = Shard{index, 3}, onLog(func(line []byte) { started.Add(int64(bytes.Count(line, []byte("started: ")))) })
		return cfg
	}
	dir := t.TempDir()
	_, err := Run(t.Context(), shard(dir, 2))
	require.ErrorIs(t, err, ErrIncomplete)
	assert.Empty(t, todo(t, shard(dir, 2)))

	started.Store(0)
	dir, results := t.TempDir(), make([]*Results, 3)
	var machines errgroup.Group
	for i := range results {
		machines.Go(func() (err error) { results[i], err = Run(t.Context(), shard(dir, i+1)); return err })
	}
	if err := machines.Wait(); err != nil {
		require.ErrorIs(t, err, ErrIncomplete)
	}
	results = slices.DeleteFunc(results, func(r *Results) bool { return r == nil })
	require.NotEmpty(t, results, "the last to finish has the results")
	assert.Equal(t, want, asJSON(t, results[0]))
	assert.EqualValues(t, jobs, started.Load())
}

func TestOnlyWhatChangedRunsAgain(t *testing.T) {
	base := func(dummies int) Config {
		cfg := stored("")
		cfg.Defenses, cfg.Catalogue = []string{"random", "own"}, offering(padding("own", func(dataset.Trace) int { return dummies }))
		return cfg
	}
	dir := t.TempDir()
	after := func(change func(*Config)) []string {
		cfg := base(1)
		change(&cfg)
		cfg.Dir = dir
		return todo(t, cfg)
	}
	all := after(func(*Config) {})
	first := base(1)
	first.Dir = dir
	mustRun(t, first)
	jobsOf := func(name string) []string {
		return []string{"train " + forest + " against " + name, "measure the costs of " + name, "test " + forest + " on " + name}
	}

	assert.Empty(t, after(func(c *Config) { c.Defenses = []string{"own", "random:overhead=0.3", "none"} }))
	assert.Empty(t, after(func(c *Config) { slices.Reverse(c.Data) }))
	assert.Equal(t, jobsOf("dump"), after(func(c *Config) { c.Defenses = append(c.Defenses, "dump") }))
	assert.Equal(t, jobsOf("own"), after(func(c *Config) { *c = base(2) }), "its code changed")
	assert.Equal(t, all, after(func(c *Config) { c.Seed = 1 }))
	assert.Len(t, after(func(c *Config) { c.Attacks = []string{"kfp:trees=11"} }), len(all)-3)
	assert.Len(t, after(func(c *Config) { c.Link = defenses.Link{Latency: 0.1} }), len(all)-3)
	for i := range 10 { // wherever in the split the trace is
		assert.Subset(t, after(func(c *Config) { c.Data[i].Times[0] -= 1e-6 }), []string{jobsOf("random")[0], jobsOf("none")[2]})
	}
}

func TestDamageIsReported(t *testing.T) {
	cfg := quick(t)
	mustRun(t, cfg)
	paths, err := filepath.Glob(filepath.Join(cfg.Dir, "score-*.json"))
	require.NoError(t, err)
	content, err := os.ReadFile(paths[0])
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(paths[0], bytes.Replace(content, []byte(`"correct":32`), []byte(`"correct":12`), 1), 0o666))
	_, err = Run(t.Context(), cfg)
	assert.ErrorContains(t, err, paths[0]+" is damaged")
}

func TestProgressAndDurationCountWhatIsLeft(t *testing.T) {
	cfg := stored(t.TempDir())
	var shares []float64
	cfg.Compute, cfg.Progress = attacks.Compute{Threads: 1}, func(done float64) { shares = append(shares, done) }
	plan, err := NewPlan(t.Context(), cfg)
	require.NoError(t, err)
	before, err := plan.Duration(t.Context())
	require.NoError(t, err)
	assert.Positive(t, before)
	_, err = plan.Run(t.Context())
	require.NoError(t, err)
	assert.IsIncreasing(t, shares)
	assert.Equal(t, 1.0, shares[len(shares)-1])
	left, err := plan.Duration(t.Context())
	require.NoError(t, err)
	assert.Zero(t, left)
}

func TestAStoredJobStillOpens(t *testing.T) {
	var result score
	require.NoError(t, store{"../testdata/stored"}.Once(t.Context(), "job-v1", "", &result, func() (any, error) { return nil, os.ErrNotExist }))
	assert.Equal(t, []int{3, 4, 2}, []int{result.Correct, result.Traces, len(result.Sites)})
}
