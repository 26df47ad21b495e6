package attacks

import (
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/reference"
)

func referenceTraces() (traces dataset.Set) {
	for i, cells := range []int{0, 1, 700, 4990, 6000} {
		traces = append(traces, reference.TimedTrace(i, cells))
	}
	return traces
}

func pyTorchOutputs(t *testing.T) map[string][][]float64 {
	return reference.Answers[map[string][][]float64](t, "attack-outputs.json")
}

// buildNetworks builds "attack/variant", and returns its networks too.
func buildNetworks(t *testing.T, name string, compute Compute, classes int) (learner, []*neural) {
	cfg := Config{Compute: compute}
	cfg.Attack, cfg.Variant, _ = strings.Cut(name, "/")
	require.NoError(t, cfg.resolve())
	sites := numberedSites(classes, false)
	if attack, network, err := cfg.buildNetwork(sites); err == nil {
		return attack, []*neural{network}
	}
	attack, err := cfg.build(sites)
	require.NoError(t, err)
	return attack, attack.(*ensemble).networks
}

func TestEveryNetworkMatchesPyTorch(t *testing.T) {
	answers := pyTorchOutputs(t)
	for _, name := range Networks() {
		for _, variant := range recipes[name].variants {
			require.Contains(t, answers, name+"/"+variant)
		}
	}
	for name, want := range answers {
		scale := 1.0
		for _, value := range slices.Concat(want...) {
			scale = max(scale, math.Abs(value))
		}
		for precision, tolerance := range map[string]float64{"float32": 1e-4, "auto": 0.1} {
			attack, networks := buildNetworks(t, name, Compute{Precision: precision}, 3)
			if precision == "auto" && networks[0].plan.Network.Engine.Fast == cgo.Float32 {
				continue
			}
			for _, n := range networks {
				reference.Fill(t, n.plan.Network.Engine, n.weights())
				require.NoError(t, n.freeze())
			}
			apply := attack.Logits
			if embedder, is := attack.(*triplet); is {
				apply = embedder.Embed
			}
			got, err := apply(t.Context(), referenceTraces())
			require.NoError(t, err, name)
			assert.InDeltaSlice(t, slices.Concat(want...), slices.Concat(got...), tolerance*scale, "%s, %s", name, precision)
		}
	}
}

func TestNetworksHaveTheirPublishedSizes(t *testing.T) {
	for name, want := range map[string]int{
		"df": 3_714_783, "tiktok": 3_714_783, "df-small": 1_094_559, "tf": 1_337_536, "tf/artifact": 1_480_415, "awf": 147_295,
		"awf/artifact": 241_535, "netclr": 1_529_055, "rf": 1_029_789, "varcnn": 8_836_959,
	} {
		_, networks := buildNetworks(t, name, Compute{}, 95)
		parameters := 0
		for _, tensor := range networks[0].weights().Trainable() {
			parameters += cgo.Count(tensor.Shape())
		}
		assert.Equal(t, want, parameters, name)
	}
}

func TestImportFindsTheVariantAndTheClasses(t *testing.T) {
	checkpoint, saved := filepath.Join(reference.Folder, "awf.pth"), filepath.Join(t.TempDir(), "model")
	cfg := Config{Attack: "awf", Compute: Compute{Precision: "float32"}}
	model, err := Import(t.Context(), checkpoint, cfg, true)
	require.NoError(t, err)
	require.NoError(t, model.Save(saved, false))
	model, err = Load(saved, cfg.Compute)
	require.NoError(t, err)
	assert.Equal(t, []string{"0", "1", dataset.Unmonitored}, model.Sites())
	assert.True(t, model.Report().Imported)
	logits, err := model.Logits(t.Context(), referenceTraces())
	require.NoError(t, err)
	assert.InDeltaSlice(t, slices.Concat(pyTorchOutputs(t)["awf/artifact"]...), slices.Concat(logits...), 1e-4)

	for want, cfg := range map[string]Config{
		`not a checkpoint of rf: tensor "features.20.running_var" is missing`: {Attack: "rf"},
		"has shape [3 2432], not [3 1440]":                                    {Attack: "awf", Variant: wflib},
		"no checkpoints to import":                                            {Attack: "kfp"},
		"is several networks":                                                 {Attack: "varcnn", Variant: original},
		"no use for traces":                                                   {Attack: "awf", Data: referenceTraces()},
	} {
		_, err := Import(t.Context(), checkpoint, cfg, false)
		require.ErrorContains(t, err, want)
	}
}

func TestOnlyImportedModelsKeepAFilesTimeOrigin(t *testing.T) {
	for start, want := range map[float64]float64{0.25: 1.25, 1.7e9: 1} {
		trace := dataset.Trace{Times: []float64{start, start + 1}}
		assert.Equal(t, []float64{1, want}, []float64{(&Config{}).clock(trace).at(1), (&Config{imported: true}).clock(trace).at(1)}, "from %v s", start)
	}
}
