package main

import (
	"cmp"
	"crypto/sha256"
	"flag"
	"io/fs"
	"maps"
	"math/rand/v2"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
)

const defaultKills = 2

var kills = flag.Int("kills", defaultKills, "how often TestFaults stops each command at a random moment")

// longCommands run in the output's folder. Their earlier output is made from other data.
var longCommands = map[string]string{
	"convert":      "data convert DATA out --force",
	"convert-npz":  "data convert DATA out.npz --force",
	"split":        "data split DATA --out out --force",
	"defend":       "defend --data DATA --defense front:n=100 --out out --force",
	"replay":       "replay --data DATA --defense none --out out --force --parallel 200",
	"train":        "train --data DATA --out out --force --checkpoint-every 1ms " + tinyAgent,
	"palette":      "train --data DATA --out out --force --defense palette --set-size 2",
	"surakav":      "train --data DATA --out out --force --defense surakav --generator-width 8 --generator-steps 20",
	"duplex":       "train --data DATA --out out --force --checkpoint-every 1ms --defense duplex --policy-updates 2 --policy-width 4",
	"attack-train": "attack train --data DATA --out out --force --attack awf --input-length 500 --epochs 2",
	"estimate":     "estimate --data DATA --work out --embedding kfp --no-curve",
	"evaluate":     "evaluate --data DATA --out out --defense front:n=100 --attack kfp:trees=10",
}

// Each command must leave the earlier output or the whole of the new, and go on to the result of an unbroken run.
func TestFaults(t *testing.T) {
	putOnPath(t)
	var data [2]string
	for i := range data {
		traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 2, Visits: 64, MeanCells: 120, Seed: uint64(i)})
		for _, trace := range traces {
			for cell := range trace.Times {
				trace.Times[cell] /= 20 // for the replay, which takes real time
			}
		}
		data[i] = filepath.Join(t.TempDir(), "traces")
		require.NoError(t, dataset.WriteCellText(t.Context(), data[i], traces, dataset.WriteOptions{}))
	}
	for name, line := range longCommands {
		t.Run(name, func(t *testing.T) {
			if name == "replay" && *kills <= defaultKills {
				t.Skip("each run takes seconds of real time; give -kills")
			}
			f := newFaulty(t, strings.Fields(line+" --threads 1"), data)
			t.Run("killed", f.killed)
			t.Run("full disk", f.fullDisk)
			t.Run("read-only", f.readOnly)
		})
	}
}

// snapshot has a digest of each file below a folder.
type snapshot map[string][sha256.Size]byte

func snapshotOf(t *testing.T, dir string) snapshot {
	t.Helper()
	files := snapshot{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := os.ReadFile(filepath.Join(dir, path))
		files[path] = sha256.Sum256(content)
		return err
	}))
	return files
}

// faulty is a command, the output that was there before it, and what an unbroken run makes of that.
type faulty struct {
	args       []string
	earlierDir string
	took       time.Duration
	earlier    snapshot
	unbroken   snapshot
}

func newFaulty(t *testing.T, args []string, data [2]string) *faulty {
	f, at := &faulty{args: args, earlierDir: t.TempDir()}, slices.Index(args, "DATA")
	args[at] = data[0]
	f.earlier = f.finish(t, f.earlierDir)
	args[at] = data[1]
	start := time.Now()
	f.unbroken = f.finish(t, f.copyOfEarlier(t))
	f.took = time.Since(start)
	require.NotEqual(t, f.earlier, f.unbroken)
	return f
}

func (f *faulty) copyOfEarlier(t *testing.T) string {
	dir := t.TempDir()
	require.NoError(t, os.CopyFS(dir, os.DirFS(f.earlierDir)))
	return dir
}

func (f *faulty) command(t *testing.T, dir string, wrapper ...string) (*exec.Cmd, *strings.Builder) {
	words := slices.Concat(wrapper, []string{"frugal"}, f.args)
	cmd, stderr := exec.CommandContext(t.Context(), words[0], words[1:]...), &strings.Builder{}
	cmd.Dir, cmd.Stderr = dir, stderr
	return cmd, stderr
}

func (f *faulty) finish(t *testing.T, dir string) snapshot {
	t.Helper()
	cmd, stderr := f.command(t, dir)
	require.NoError(t, cmd.Run(), stderr)
	return snapshotOf(t, dir)
}

func (f *faulty) isNew(path string, now snapshot) bool {
	digest, exists := now[path]
	holdsClockReadings := f.args[0] == "replay" || f.args[0] == "estimate" || filepath.Ext(path) == ".pdf"
	return exists && (digest == f.unbroken[path] || holdsClockReadings && digest != f.earlier[path])
}

// assertNothingLost accepts earlier files that have moved, as an earlier report does.
func (f *faulty) assertNothingLost(t *testing.T, dir string) {
	t.Helper()
	now, old, replaced, complete := snapshotOf(t, dir), 0, 0, true
	for path := range f.unbroken {
		digest, exists := now[path]
		complete = complete && f.isNew(path, now)
		switch was, existed := f.earlier[path]; {
		case !exists || was == f.unbroken[path]:
		case digest == was:
			old++
		case existed && f.isNew(path, now):
			replaced++
		default:
			require.True(t, f.isNew(path, now), "%s is neither the earlier file nor the new one", path)
		}
	}
	require.False(t, old > 0 && replaced > 0, "%d earlier files stand beside %d new ones", old, replaced)
	for path, digest := range f.earlier {
		require.True(t, complete || slices.Contains(slices.Collect(maps.Values(now)), digest), "%s is lost", path)
	}
}

func (f *faulty) assertResumes(t *testing.T, dir string) {
	t.Helper()
	now := f.finish(t, dir)
	for path := range f.unbroken {
		assert.True(t, f.isNew(path, now), "%s is not as after an unbroken run", path)
	}
	// Nothing else stays. The exception is the commands that keep jobs: one that was killed as it finished is not written again.
	if slices.Contains(f.args, "--force") {
		maps.DeleteFunc(now, func(path string, _ [sha256.Size]byte) bool { return strings.Contains(path, ".replaced-") })
		assert.ElementsMatch(t, slices.Collect(maps.Keys(f.unbroken)), slices.Collect(maps.Keys(now)))
	}
}

func (f *faulty) killed(t *testing.T) {
	dir := f.copyOfEarlier(t)
	for round := range *kills + 1 {
		cmd, stderr := f.command(t, dir)
		require.NoError(t, cmd.Start())
		// The first kill comes in mid-write, and every third is a Ctrl-C.
		signal, wait := syscall.SIGKILL, rand.N(f.took)
		if round == 0 {
			wait = awaitStaging(dir, 2*f.took)
		} else {
			time.Sleep(wait)
		}
		if round%3 == 2 {
			signal = syscall.SIGINT
		}
		require.NoError(t, cmd.Process.Signal(signal))
		err := cmd.Wait()
		t.Logf("%v after %v of %v: %v", signal, wait, f.took, err)
		require.NotEqual(t, exitError, cmd.ProcessState.ExitCode(), stderr)
		require.NotContains(t, stderr.String(), "goroutine ")
		f.assertNothingLost(t, dir)
		if err == nil || round%4 == 3 {
			f.assertResumes(t, dir)
			dir = f.copyOfEarlier(t)
		}
	}
	f.assertResumes(t, dir)
}

// awaitStaging returns once something is being written in dir, or the time is up.
func awaitStaging(dir string, limit time.Duration) time.Duration {
	start := time.Now()
	for ; time.Since(start) < limit; time.Sleep(200 * time.Microsecond) {
		for _, pattern := range []string{".frugal-*.tmp/*", "out/.frugal-*.tmp/*"} {
			if staged, _ := fs.Glob(os.DirFS(dir), pattern); len(staged) > 0 {
				return time.Since(start)
			}
		}
	}
	return limit
}

// onOwnDisk runs the command among the earlier output, on a small file system that only it can see, after a line of
// shell has changed that. It returns a copy of what is left.
func (f *faulty) onOwnDisk(t *testing.T, change, wantError string) string {
	t.Helper()
	if output, err := exec.Command("unshare", "-rm", "mount", "-t", "tmpfs", "disk", t.TempDir()).CombinedOutput(); err != nil {
		t.Skipf("this system does not let the test mount a file system of its own: %v: %s", err, output)
	}
	disk, left := t.TempDir(), t.TempDir()
	script := `mount -t tmpfs -o size=16m disk "$DISK" && cd "$DISK" && cp -a "$EARLIER/." . && ` + change + ` || exit 99
		"$@"; status=$?; cp -a . "$LEFT" && rm -f "$LEFT/ballast"; exit $status`
	cmd, stderr := f.command(t, disk, "unshare", "-rm", "sh", "-c", script, "sh")
	cmd.Env = append(os.Environ(), "DISK="+disk, "EARLIER="+f.earlierDir, "LEFT="+left)
	require.EqualError(t, cmd.Run(), "exit status 1", stderr)
	assert.Regexp(t, `(?m)^frugal: .*\bout\b.*`+wantError+`\n\z`, stderr.String())
	assert.NotContains(t, stderr.String(), ".frugal-", "a temporary name means nothing to the user")
	f.assertNothingLost(t, left)
	return left
}

func (f *faulty) fullDisk(t *testing.T) {
	// Output of many files gets room for some of them. Each trace takes a page of 4 kB.
	free := map[string]string{"data": "8K", "defend": "240K", "replay": "240K", "evaluate": "160K"}[f.args[0]]
	if f.args[1] == "split" {
		free = "440K" // the training set fits
	}
	f.assertResumes(t, f.onOwnDisk(t, `{ cat /dev/zero >ballast 2>&-; truncate -s -`+cmp.Or(free, "0")+` ballast; }`, "no space left on device"))
}

func (f *faulty) readOnly(t *testing.T) {
	assert.Equal(t, f.earlier, snapshotOf(t, f.onOwnDisk(t, `mount -o remount,bind,ro "$DISK"`, "read-only file system")))
}

func TestAResultThatCannotBePrintedIsAnError(t *testing.T) {
	full, err := os.OpenFile("/dev/full", os.O_WRONLY, 0)
	require.NoError(t, err)
	defer full.Close()
	for _, format := range []string{"--json", "--json=false"} {
		var stderr strings.Builder
		assert.Equal(t, exitError, run(t.Context(), []string{"data", "info", folder(t, tinySet), format}, full, &stderr))
		assert.Contains(t, stderr.String(), "no space left on device")
	}
}

func TestForceSparesReadOnlyTraces(t *testing.T) {
	out := folder(t, tinySet)
	require.NoError(t, os.Chmod(out, 0o555))
	t.Cleanup(func() { assert.NoError(t, os.Chmod(out, 0o755)) })
	assert.Contains(t, fail(t, defendArgs(folder(t, tinySet), "dump", out, "--force")...), "it is read-only")
	assert.Equal(t, tinySet, contents(t, out))
}
