package atomicfile

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// Replace has fill make a file or a folder at each of the staged paths, and then puts those in the targets' places.
// If anything fails, the targets stay as they were. It is for the caller to check that they may be replaced.
//
// Old and new targets never stand side by side. Between them, for a few system calls, the old ones are called
// TARGET.replaced-SUFFIX, and that is where a kill at that moment leaves them.
func Replace(targets []string, fill func(staged []string) error) error {
	staged, bins := make([]string, len(targets)), make([]string, len(targets))
	targets = slices.Clone(targets)
	for i, target := range targets {
		if linked, err := filepath.EvalSymlinks(target); err == nil {
			targets[i] = linked
		}
		folder, release, err := stage(targets[i])
		if err != nil {
			return err
		}
		defer release()
		staged[i], bins[i] = filepath.Join(folder, "new"), filepath.Join(folder, "old")
	}
	if err := fill(staged); err != nil {
		return cause(err)
	}

	var moves []move
	discards := map[string]string{}
	for i, target := range targets {
		if old, err := inheritMode(staged[i], target); err != nil {
			return err
		} else if old {
			aside := target + ".replaced-" + rand.Text()[:6]
			moves, discards[aside] = append(moves, move{target, aside}), bins[i]
		}
	}
	for i, target := range targets {
		moves = append(moves, move{staged[i], target})
	}
	if err := moveAll(moves); err != nil {
		return err
	}
	for aside, bin := range discards {
		_ = os.Rename(aside, bin) // if it stays, it only takes up room
	}
	return nil
}

type move struct{ from, to string }

// moveAll makes every move, or else undoes those that it made.
func moveAll(moves []move) error {
	for i, m := range moves {
		if err := os.Rename(m.from, m.to); err != nil {
			err = cause(err)
			for _, made := range slices.Backward(moves[:i]) {
				if undoErr := os.Rename(made.to, made.from); undoErr != nil {
					return fmt.Errorf("%w; nor could the earlier output be put back: %s", err, undoErr.Error())
				}
			}
			return err
		}
	}
	return nil
}

// inheritMode gives staged the permissions of target, if that exists, so that what is private stays private.
func inheritMode(staged, target string) (exists bool, err error) {
	info, err := os.Stat(target)
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	} else if err != nil {
		return false, cause(err)
	}
	if now, err := os.Stat(staged); err == nil && now.Mode() == info.Mode() {
		return true, nil // some file systems have one mode for all, and refuse to set it
	}
	return true, cause(os.Chmod(staged, info.Mode()))
}
