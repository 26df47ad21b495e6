package atomicfile_test

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/sync/errgroup"

	"github.com/frugal-wf/frugal/internal/atomicfile"
)

func text(s string) func(io.Writer) error {
	return func(w io.Writer) error {
		_, err := io.WriteString(w, s)
		return err
	}
}

// assertOnly checks that path holds want, with no temporary file left beside it.
func assertOnly(t *testing.T, path, want string) {
	t.Helper()
	got, err := os.ReadFile(path)
	require.NoError(t, err)
	assert.Equal(t, want, string(got))
	entries, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Len(t, entries, 1)
}

func TestWriteMakesParentsAndReplacesOnlyWhenAsked(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a", "b", strings.Repeat("n", 255))
	require.NoError(t, atomicfile.Write(path, false, text("first")))

	require.ErrorIs(t, atomicfile.Check(path, false), fs.ErrExist)
	require.ErrorIs(t, atomicfile.Write(path, false, text("second")), fs.ErrExist)
	assertOnly(t, path, "first")

	require.NoError(t, atomicfile.Check(path, true))
	require.NoError(t, atomicfile.Write(path, true, text("third")))
	assertOnly(t, path, "third")
}

func TestFailedWriteKeepsTheOldFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	require.NoError(t, atomicfile.Write(path, false, text("old")))
	broken := errors.New("broken")
	err := atomicfile.Write(path, true, func(w io.Writer) error {
		return errors.Join(text(strings.Repeat("x", 1<<20))(w), broken)
	})
	require.ErrorIs(t, err, broken)
	assertOnly(t, path, "old")
}

func TestFileThatAppearsDuringTheWriteIsKept(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	err := atomicfile.Write(path, false, func(w io.Writer) error {
		require.NoError(t, atomicfile.Write(path, false, text("winner")))
		return text("loser")(w)
	})
	require.ErrorIs(t, err, fs.ErrExist)
	assertOnly(t, path, "winner")
}

func TestPermissionsFollowTheUmask(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, "plain"), nil, 0o666))
	require.NoError(t, atomicfile.Write(filepath.Join(dir, "atomic"), false, text("")))
	plain, err := os.Stat(filepath.Join(dir, "plain"))
	require.NoError(t, err)
	atomic, err := os.Stat(filepath.Join(dir, "atomic"))
	require.NoError(t, err)
	assert.Equal(t, plain.Mode(), atomic.Mode())
}

func TestReplaceFollowsALink(t *testing.T) {
	target, link := filepath.Join(t.TempDir(), "target"), filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(target, link))
	require.ErrorIs(t, atomicfile.Check(link, false), fs.ErrExist)
	require.NoError(t, os.WriteFile(target, []byte("old"), 0o666))
	require.NoError(t, atomicfile.Write(link, true, text("new")))
	assertOnly(t, target, "new")
}

func TestCheckLeavesNothingBehind(t *testing.T) {
	dir := t.TempDir()
	require.NoError(t, atomicfile.Check(filepath.Join(dir, "a", "b", "out"), false))
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestUnusablePaths(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "file")
	require.NoError(t, os.WriteFile(file, nil, 0o666))
	for path, want := range map[string]string{
		"":                              "path is empty",
		dir:                             "is a folder",
		filepath.Join(dir, "new") + "/": "names a folder",
		filepath.Join(file, "a", "out"): "parents is a file",
	} {
		require.ErrorContains(t, atomicfile.Check(path, true), want)
		require.ErrorContains(t, atomicfile.Write(path, true, text("")), want)
	}
}

func TestReadOnlyParent(t *testing.T) {
	if os.Geteuid() == 0 {
		t.Skip("root may write anywhere")
	}
	dir := filepath.Join(t.TempDir(), "locked")
	require.NoError(t, os.Mkdir(dir, 0o555))
	err := atomicfile.Check(filepath.Join(dir, "a", "out"), false)
	require.ErrorIs(t, err, fs.ErrPermission)
	require.ErrorContains(t, err, "folder "+dir+" is not writable")
}

func TestAReplacedFileStaysPrivateAndAReadOnlyOneStays(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	require.NoError(t, os.WriteFile(path, nil, 0o600))
	require.NoError(t, atomicfile.Write(path, true, text("new")))
	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o600), info.Mode())

	require.NoError(t, os.Chmod(path, 0o444))
	require.ErrorContains(t, atomicfile.Check(path, true), "it is read-only")
	require.ErrorContains(t, atomicfile.Write(path, true, text("newer")), "it is read-only")
	assertOnly(t, path, "new")
}

func TestTheNextWriteOrRemovalClearsWhatAKilledOneLeft(t *testing.T) {
	afterKill := func() string {
		path, copied := filepath.Join(t.TempDir(), "out"), t.TempDir()
		// A copy of the folder in mid-write is what a kill would leave: the same files, and no lock on them.
		require.NoError(t, atomicfile.Write(path, false, func(io.Writer) error { return os.CopyFS(copied, os.DirFS(filepath.Dir(path))) }))
		left, err := os.ReadDir(copied)
		require.NoError(t, err)
		require.NotEmpty(t, left)
		return filepath.Join(copied, "out")
	}
	path := afterKill()
	require.NoError(t, atomicfile.Write(path, false, text("whole")))
	assertOnly(t, path, "whole")

	path = afterKill()
	require.NoError(t, os.WriteFile(path, nil, 0o666))
	require.NoError(t, atomicfile.Remove(path))
	left, err := os.ReadDir(filepath.Dir(path))
	require.NoError(t, err)
	assert.Empty(t, left)
}

func TestWritersOfOneFileSpareEachOther(t *testing.T) {
	path := filepath.Join(t.TempDir(), "out")
	var writers errgroup.Group
	for range 4 {
		writers.Go(func() (err error) {
			for i := 0; i < 25 && err == nil; i++ {
				err = atomicfile.Write(path, true, text("whole"))
			}
			return err
		})
	}
	require.NoError(t, writers.Wait())
	assertOnly(t, path, "whole")
}

func TestReplaceChangesAllTargetsOrNone(t *testing.T) {
	targets := []string{filepath.Join(t.TempDir(), "a"), filepath.Join(t.TempDir(), "b")}
	fill := func(count int, content string, outcome error) func([]string) error {
		return func(staged []string) error {
			for _, path := range staged[:count] {
				require.NoError(t, os.WriteFile(path, []byte(content), 0o666))
			}
			return outcome
		}
	}
	require.NoError(t, atomicfile.Replace(targets[:1], fill(1, "old", nil)))
	require.ErrorIs(t, atomicfile.Replace(targets, fill(2, "new", io.ErrShortWrite)), io.ErrShortWrite)
	require.ErrorIs(t, atomicfile.Replace(targets, fill(1, "new", nil)), fs.ErrNotExist) // the last move fails
	assertOnly(t, targets[0], "old")
	assert.NoFileExists(t, targets[1])

	require.NoError(t, atomicfile.Replace(targets, fill(2, "new", nil)))
	for _, target := range targets {
		assertOnly(t, target, "new")
	}
}
