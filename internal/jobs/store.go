package jobs

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/frugal-wf/frugal/internal/atomicfile"
)

// Store is a folder of finished jobs, which processes may share. KEY.json appears whole, and after any other file of its job.
type Store string

// Path is that of one of a job's files.
func (s Store) Path(k Key, suffix string) string { return filepath.Join(string(s), string(k)+suffix) }

// Has reports whether the job is done.
func (s Store) Has(k Key) bool {
	_, err := os.Stat(s.Path(k, ".json"))
	return err == nil
}

// record is a job's file. The checksum shows damage that would still be valid JSON.
type record struct {
	Job    string          `json:"job"`
	Result json.RawMessage `json:"result"`
	SHA256 string          `json:"sha256"`
}

// read returns an error that wraps fs.ErrNotExist if the job is not done.
func (s Store) read(k Key, result any) error {
	path := s.Path(k, ".json")
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var r record
	if json.Unmarshal(content, &r) != nil || r.SHA256 != Checksum(r.Result) || json.Unmarshal(r.Result, result) != nil {
		return fmt.Errorf("%s is damaged; delete it to repeat that job", path)
	}
	return nil
}

// Once fills in result, after storing what compute returns if the job is not done. A lock, which ends with its process,
// makes every other goroutine and machine wait for that.
func (s Store) Once(ctx context.Context, k Key, title string, result any, compute func() (any, error)) error {
	if err := s.read(k, result); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(string(s), 0o777); err != nil {
		return err
	}
	lock := atomicfile.NewLock(s.Path(k, ".lock"))
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	if !s.Has(k) {
		value, err := compute()
		if err != nil {
			return err
		}
		content, err := json.Marshal(value)
		if err != nil {
			return err
		}
		if err := atomicfile.Write(s.Path(k, ".json"), true, func(w io.Writer) error {
			return json.NewEncoder(w).Encode(record{title, content, Checksum(content)})
		}); err != nil {
			return err
		}
	}
	_ = os.Remove(lock.Path()) // safe now: whoever locks a new file of that name finds the result
	return s.read(k, result)
}
