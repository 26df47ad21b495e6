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
	"github.com/frugal-wf/frugal/internal/supervised"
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
func buildNetworks(t *testing.T, name string, cfg Config, classes int) (learner, []*neural) {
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

// route is one of the ways in which processors compute. Any processor can take any of them, if slowly.
type route struct {
	dtype            cgo.DType
	products, padded bool
	tolerance        float64
}

// routesOf returns the routes to try on the device that a network is on.
func routesOf(n *neural) []route {
	if n.plan.Network.Engine.OnGPU() {
		return []route{{cgo.Float32, false, true, 1e-4}, {cgo.BFloat16, false, true, 0.05}}
	}
	return cpuRoutes
}

var cpuRoutes = []route{
	{cgo.Float32, true, false, 1e-4}, {cgo.Float32, false, false, 1e-4}, {cgo.BFloat16, false, false, 0.05},
	{cgo.Float32, false, true, 1e-4}, {cgo.BFloat16, false, true, 0.05},
}

func (r route) force(n *neural) {
	engine := &n.plan.Network.Engine
	engine.Fast, engine.PreferProducts, engine.PadBatches = r.dtype, r.products, r.padded
}

// The routes order rows differently, and so drop different ones: their losses agree only roughly.
func TestEveryRouteTakesATrainingStep(t *testing.T) {
	traces := dataset.Synthetic(dataset.SyntheticConfig{Sites: 2, Visits: 4, MeanCells: 60})
	for _, name := range []string{"tiktok/wflib", "awf/wflib", "rf/", "varcnn/original", "aligned/"} {
		var losses []float64
		for _, route := range cpuRoutes {
			cfg := Config{InputLength: 500, timed: true, Compute: Compute{Device: "cpu", Threads: 1}}
			_, networks := buildNetworks(t, name, cfg, 2)
			route.force(networks[0])
			history, err := fitNetworks(t.Context(), supervised.Course{Training: traces, Epochs: 1}, networks[0])
			require.NoError(t, err, "%s, %+v", name, route)
			losses = append(losses, history.Epochs[0].Loss)
		}
		assert.InEpsilonSlice(t, slices.Repeat(losses[:1], len(losses)), losses, 0.5, name)
	}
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
		attack, networks := buildNetworks(t, name, Config{}, 3)
		for _, n := range networks {
			reference.Fill(t, n.plan.Network.Engine, n.weights())
		}
		for _, route := range routesOf(networks[0]) {
			for _, n := range networks {
				route.force(n)
				require.NoError(t, n.freeze())
			}
			apply := attack.Logits
			if embedder, is := attack.(*triplet); is {
				apply = embedder.Embed
			}
			got, err := apply(t.Context(), referenceTraces())
			require.NoError(t, err, name)
			assert.InDeltaSlice(t, slices.Concat(want...), slices.Concat(got...), route.tolerance*scale, "%s, %+v", name, route)
		}
	}
}

func TestNetworksHaveTheirPublishedSizes(t *testing.T) {
	for name, want := range map[string]int{
		"df": 3_714_783, "tiktok": 3_714_783, "df-small": 1_094_559, "tf": 1_337_536, "tf/artifact": 1_480_415, "awf": 147_295,
		"awf/artifact": 241_535, "netclr": 1_529_055, "rf": 1_029_789, "varcnn": 8_836_959,
	} {
		_, networks := buildNetworks(t, name, Config{}, 95)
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

	result := test(t, model, dataset.Set{{Site: "0"}, {Site: "2"}})
	assert.NotNil(t, result.OpenWorld, "WFlib's files give unmonitored traces the last label")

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
