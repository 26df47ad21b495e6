package deep

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/atomicfile"
)

// storeVersion goes up when the same settings would give another trial.
const storeVersion = 1

// store keeps trials in files that are named by all that they depend on, so a run cannot pick up another's results.
// Without a folder it keeps nothing.
type store struct {
	dir string
	// run is a digest of the traces and of the settings that all trials share.
	run []byte
}

// saved is a trial's file. The digest shows damage that would still be valid JSON.
type saved struct {
	Trial  json.RawMessage `json:"trial"`
	SHA256 string          `json:"sha256"`
}

func (r *run) openStore() (store, error) {
	if r.Dir == "" {
		return store{}, nil
	}
	// The defended traces stand for the defence, whose name does not tell all its settings.
	digest, err := digestOf(slices.Concat(slices.Concat(r.undefended, r.defended)...),
		storeVersion, r.Seed, r.Link, r.Distance, r.BaseRate, r.Compute.Precision == "float32")
	if err != nil {
		return store{}, err
	}
	return store{r.Dir, digest}, atomicfile.Check(filepath.Join(r.Dir, "trial.json"), true)
}

func digestOf(traces dataset.Set, settings ...any) ([]byte, error) {
	hash := sha256.New()
	err := json.NewEncoder(hash).Encode(settings)
	for _, t := range traces {
		fmt.Fprintf(hash, "%q %q %d %d\n", t.Name, t.Site, len(t.Directions), len(t.Times))
		err = errors.Join(err, binary.Write(hash, binary.LittleEndian, t.Directions), binary.Write(hash, binary.LittleEndian, t.Times))
	}
	return hash.Sum(nil), err
}

func (s store) path(embedding Embedding, fold int, share float64) (string, error) {
	if s.dir == "" {
		return "", nil
	}
	attack, _ := embedding.(attackEmbedding)
	digest, err := digestOf(attack.cfg.Pretraining, s.run, embedding.Name(), attack.cfg, share)
	return filepath.Join(s.dir, fmt.Sprintf("fold%d-%x.json", fold+1, digest[:12])), err
}

func (s store) read(path string) (t trial, found bool, err error) {
	if s.dir == "" {
		return trial{}, false, nil
	}
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return trial{}, false, nil
	} else if err != nil {
		return trial{}, false, err
	}
	var file saved
	if json.Unmarshal(content, &file) != nil || file.SHA256 != checksum(file.Trial) || json.Unmarshal(file.Trial, &t) != nil {
		return trial{}, false, fmt.Errorf("%s is damaged; delete it to repeat that training", path)
	}
	return t, true, nil
}

func (s store) write(path string, t trial) error {
	if s.dir == "" {
		return nil
	}
	content, err := json.Marshal(t)
	if err != nil {
		return err
	}
	return atomicfile.Write(path, true, func(w io.Writer) error { return json.NewEncoder(w).Encode(saved{content, checksum(content)}) })
}

func checksum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }
