package main

import (
	"bytes"
	"context"
	"encoding/json"
	"flag"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/evaluate"
)

var store = flag.Bool("store", false, "make the models in testdata/stored that are missing")

// The files in storedDir stand for those that users have saved, so a change of format adds to them and rewrites none.
const (
	storedDir    = "../../testdata/stored/"
	storedTraces = storedDir + "traces.npz"
	storedRun    = "train --overhead 0.5 " + tinyAgent
)

const tinyAgent = "--input-length 500 --classifier awf --classifier-epochs 1 --encoder-epochs 1 --hidden 4 --passes 1 --parallel 8 --goodsample-size 4"

const (
	asDefense = "defend --out OUT --defense FILE"
	asAttack  = "attack test --model FILE"
)

// storedModels has the command that made each model, one that uses it, and a figure that comes only from its content.
var storedModels = map[string]struct {
	made, use, key string
	want           float64
}{
	"frugal-v1.model":        {storedRun, asDefense, "bandwidth_overhead", 0.5},
	"frugal-online-v1.model": {storedRun + " --defense frugal-online", asDefense, "bandwidth_overhead", 0.5},
	"palette-v1.model":       {"train --defense palette --set-size 2 --overhead 0.7", asDefense, "bandwidth_overhead", 0.7},
	"surakav-v1.model":       {"train --defense surakav --generator-width 8 --generator-steps 200 --overhead 0.8", asDefense, "bandwidth_overhead", 0.8},
	"duplex-v1.model":        {"train --defense duplex --delay 0 --policy-updates 2", asDefense, "bandwidth_overhead", 2.16},
	"network-v1.model":       {"attack train --attack awf --input-length 500 --epochs 60 --validation 0", asAttack, "accuracy", 1},
	"forest-v1.model":        {"attack train --attack kfp --trees 9 --validation 0", asAttack, "accuracy", 1},
	"checkpoint-v1.model":    {"", storedRun + " --out OUT --checkpoint FILE", "goodsample_traces", 8},
}

func onStoredTraces(t *testing.T, line, file string) []string {
	words := strings.Fields(line + " --threads 1 --data " + storedTraces)
	for i, word := range words {
		words[i] = strings.NewReplacer("FILE", file, "OUT", filepath.Join(t.TempDir(), "out")).Replace(word)
	}
	return words
}

// storedCopy returns the path of a copy of a stored file, changed by edit.
func storedCopy(t *testing.T, name string, edit func([]byte) []byte) string {
	t.Helper()
	content, err := os.ReadFile(storedDir + name)
	require.NoError(t, err)
	path := filepath.Join(t.TempDir(), name)
	require.NoError(t, os.WriteFile(path, edit(content), 0o666))
	return path
}

func makeStored(t *testing.T, name string) {
	if _, err := os.Stat(storedTraces); err != nil {
		traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 2, Visits: 10, MeanCells: 150})
		_, err := dataset.Write(t.Context(), storedTraces, traces, dataset.TargetWFlib, dataset.WriteOptions{})
		require.NoError(t, err)
	}
	model, path := storedModels[name], storedDir+name
	if _, err := os.Stat(path); err == nil {
		return
	}
	if model.made != "" {
		succeed(t, onStoredTraces(t, model.made+" --out FILE", path)...)
		return
	}
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	require.Equal(t, exitInterrupted, run(ctx, onStoredTraces(t, model.use, path), io.Discard, &cancelOn{text: "steps=40", cancel: cancel}))
}

func TestStoredModelsStillWork(t *testing.T) {
	for name, model := range storedModels {
		if *store {
			makeStored(t, name)
		}
		var stdout, stderr bytes.Buffer
		require.Equal(t, exitOK, run(t.Context(), onStoredTraces(t, model.use+" --json", storedCopy(t, name, slices.Clone)), &stdout, &stderr), &stderr)
		var result map[string]any
		require.NoError(t, json.Unmarshal(stdout.Bytes(), &result))
		assert.InEpsilon(t, model.want, result[model.key], 0.06, name)
		assert.Equal(t, model.made == "", strings.Contains(stderr.String(), "resuming"), name)
	}
}

func TestDamagedAndNewerModelsAreRefusedByName(t *testing.T) {
	for want, edit := range map[string]func([]byte) []byte{
		"corrupt":   func(content []byte) []byte { content[len(content)-1] ^= 1; return content },
		"truncated": func(content []byte) []byte { return content[:len(content)/2] },
		"format version 9.*upgrade frugal": func(content []byte) []byte {
			return bytes.Replace(content, []byte(`"frugal_format":"1"`), []byte(`"frugal_format":"9"`), 1)
		},
	} {
		for name, model := range storedModels {
			path := storedCopy(t, name, edit)
			before := contents(t, filepath.Dir(path))
			assert.Regexp(t, `(?m)^frugal: .*`+name+`: .*`+want, fail(t, onStoredTraces(t, model.use, path)...))
			assert.Equal(t, before, contents(t, filepath.Dir(path)))
		}
	}
}

func TestStoredResultsAreReadAndKept(t *testing.T) {
	content, err := os.ReadFile(storedDir + "results-v1.json")
	require.NoError(t, err)
	var results evaluate.Results
	decoder := json.NewDecoder(bytes.NewReader(content))
	decoder.DisallowUnknownFields()
	require.NoError(t, decoder.Decode(&results), "a key may go only with a new format version")
	assert.Equal(t, "dump", results.Defenses[0].Name)

	evaluateInto := func(out string) []string {
		return onStoredTraces(t, "evaluate --defense random --attack kfp:trees=5 --force --out FILE", out)
	}
	out := folder(t, map[string]string{"results.json": string(content)})
	succeed(t, evaluateInto(out)...)
	kept, err := os.ReadFile(filepath.Join(out, "earlier", results.Run, "results.json"))
	require.NoError(t, err)
	assert.Equal(t, content, kept)

	newer := map[string]string{"results.json": `{"format_version": 9, "run": {"named": "otherwise"}}`}
	out = folder(t, newer)
	assert.Contains(t, fail(t, evaluateInto(out)...), "results.json has format version 9")
	assert.Equal(t, newer, contents(t, out))
}

func TestADamagedModelAmongTheJobsNamesTheWayOut(t *testing.T) {
	out := t.TempDir()
	evaluateWith := func(spec string) []string {
		return onStoredTraces(t, "evaluate --attack kfp:trees=5 --out FILE --defense "+spec, out)
	}
	succeed(t, evaluateWith("dump")...)
	models, err := filepath.Glob(filepath.Join(out, "jobs", "*.model"))
	require.NoError(t, err)
	require.Len(t, models, 1)
	require.NoError(t, os.Truncate(models[0], 100))
	job := strings.TrimSuffix(models[0], ".model") + ".json"
	assert.Contains(t, fail(t, evaluateWith("random")...), "delete "+job)
	require.NoError(t, os.Remove(job))
	succeed(t, evaluateWith("random")...)
}
