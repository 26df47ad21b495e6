package evaluate

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/gofrs/flock"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/atomicfile"
)

// jobVersion goes up when the same traces and settings would give another result.
const jobVersion = 1

// key names a job by all that its result depends on.
type key string

func keyOf(kind string, parts ...any) key {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	for _, part := range append(parts, jobVersion) {
		if err := encoder.Encode(part); err != nil {
			fmt.Fprintf(hash, "%v", part) // a number that is not finite; the job itself refuses it
		}
	}
	return key(fmt.Sprintf("%s-%x", kind, hash.Sum(nil)[:16]))
}

// digestOf covers every name, label and cell, in order.
func digestOf(traces dataset.Set) string {
	hash := sha256.New()
	var record []byte
	for _, t := range traces {
		record = fmt.Appendf(record[:0], "%q %q %d %d %d\n", t.Name, t.Site, len(t.Directions), len(t.Times), len(t.Dummy))
		for _, direction := range t.Directions {
			record = append(record, byte(direction))
		}
		for _, seconds := range t.Times {
			record = binary.LittleEndian.AppendUint64(record, math.Float64bits(seconds))
		}
		record, _ = binary.Append(record, binary.LittleEndian, t.Dummy) // fails only for types without a fixed size
		hash.Write(record)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

func checksum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// store is the folder of finished jobs. KEY.json appears whole, and after any other file of its job.
type store string

func (s store) path(k key, suffix string) string { return filepath.Join(string(s), string(k)+suffix) }
func (s store) model(k key) string               { return s.path(k, ".model") }

func (s store) checkpoint(k key) string { return s.path(k, ".checkpoint") }

func (s store) has(k key) bool {
	_, err := os.Stat(s.path(k, ".json"))
	return err == nil
}

// record is a job's file. The checksum shows damage that would still be valid JSON.
type record struct {
	Job    string          `json:"job"`
	Result json.RawMessage `json:"result"`
	SHA256 string          `json:"sha256"`
}

// read returns an error that wraps fs.ErrNotExist if the job is not done.
func (s store) read(k key, result any) error {
	path := s.path(k, ".json")
	content, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	var r record
	if json.Unmarshal(content, &r) != nil || r.SHA256 != checksum(r.Result) || json.Unmarshal(r.Result, result) != nil {
		return fmt.Errorf("%s is damaged; delete it to repeat that job", path)
	}
	return nil
}

// once fills in result, after storing what compute returns if the job is not done. A lock, which ends with its process,
// makes every other goroutine and machine wait for that.
func (s store) once(ctx context.Context, k key, title string, result any, compute func() (any, error)) error {
	if err := s.read(k, result); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if err := os.MkdirAll(string(s), 0o777); err != nil {
		return err
	}
	lock := flock.New(s.path(k, ".lock"), flock.SetPermissions(0o666), flock.SetFlag(os.O_CREATE|os.O_RDWR)) // NFS locks only what is open for writing
	if _, err := lock.TryLockContext(ctx, 50*time.Millisecond); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	if !s.has(k) {
		value, err := compute()
		if err != nil {
			return err
		}
		content, err := json.Marshal(value)
		if err != nil {
			return err
		}
		if err := atomicfile.Write(s.path(k, ".json"), true, func(w io.Writer) error {
			return json.NewEncoder(w).Encode(record{title, content, checksum(content)})
		}); err != nil {
			return err
		}
	}
	_ = os.Remove(s.checkpoint(k)) // one that stays only takes up room
	_ = os.Remove(lock.Path())     // safe now: whoever locks a new file of that name finds the result
	return s.read(k, result)
}
