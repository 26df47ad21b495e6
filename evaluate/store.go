package evaluate

import (
	"fmt"

	"github.com/frugal-wf/frugal/internal/jobs"
)

// jobVersion goes up when the same traces and settings would give another result.
const jobVersion = 3

type key = jobs.Key

func keyOf(kind string, parts ...any) key { return jobs.KeyOf(kind, append(parts, jobVersion)...) }

// store names the files that jobs keep beside their results.
type store struct{ jobs.Store }

func (s store) model(k key) string      { return s.Path(k, ".model") }
func (s store) checkpoint(k key) string { return s.Path(k, ".checkpoint") }

// unreadable adds the way out to the error, if any, from opening a job's model.
func (s store) unreadable(k key, err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("%w; delete %s to repeat that job", err, s.Path(k, ".json"))
}
