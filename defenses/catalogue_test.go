package defenses_test

import (
	"io/fs"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/internal/modelfile"
)

func TestBuiltinSpecs(t *testing.T) {
	for spec, want := range map[string]defenses.Defense{
		"none":                defenses.None{},
		"random":              defenses.Random{Overhead: 0.3},
		"random:overhead=0.8": defenses.Random{Overhead: 0.8},
		"dump: overhead = 2":  defenses.Dump{Overhead: 2},
	} {
		got, err := defenses.Builtin().Open(spec)
		require.NoError(t, err, spec)
		assert.Equal(t, want, got)
	}
}

func TestBadSpecs(t *testing.T) {
	for spec, want := range map[string]string{
		"":                            "valid names: cs-buflo, dump, front, ",
		"randum:overhead=0.3":         `unknown defence "randum", and no model file has that name (valid names: cs-buflo, `,
		"random:budget=1":             `defence random: unknown key "budget" (valid keys: overhead)`,
		"none:overhead=1":             "there are no valid keys",
		"random:0.3":                  `"0.3" is not of the form key=value`,
		"random:overhead=NaN":         `overhead must be a finite number, not "NaN"`,
		"random:overhead=30%":         `overhead must be a finite number, not "30%"`,
		"random:overhead=30":          "shares are fractions",
		"dump:overhead=0":             "overhead must be above 0",
		"dump:overhead=1,overhead=2":  `key "overhead" is given twice`,
		"front:preset=T3":             `preset must be one of t1, t2, not "T3"`,
		"front:n=0":                   "n must be from 1 to 50000, not 0",
		"front:n=9000000000000000000": "n must be from 1 to 50000",
		"front:wmin=20":               "wmin (20) must not be above wmax (14)",
		"front:N=5":                   `unknown key "N" (valid keys: preset, n, wmin, wmax, overhead)`,
		"front:n=5,overhead=1":        "give overhead or n, not both",
		"front:overhead=0":            "overhead must be above 0",
		"front:overhead=x":            "overhead must be a finite number",
		"tamaraw:in=0":                "in must be from 0.0001 to 10, not 0",
		"regulator:d=1.5":             "d must be from 0.01 to 1, not 1.5",
		"cs-buflo:overhead=1":         `unknown key "overhead"`,
		"missing.safetensors":         "missing.safetensors: no such file",
		"doc.go":                      "doc.go: not a frugal model",
	} {
		d, err := defenses.Builtin().Open(spec)
		require.ErrorContains(t, err, want)
		assert.Nil(t, d, spec)
	}
	_, err := defenses.Builtin().Open("models/missing")
	require.ErrorIs(t, err, fs.ErrNotExist)
}

func TestZeroParamsGiveTheDefaults(t *testing.T) {
	assert.Equal(t, 7, new(defenses.Params).IntIn("n", 7, 1, 9))
}

func TestAddingToACopyLeavesTheOriginal(t *testing.T) {
	original := defenses.Builtin()
	extended := original
	var n int
	var preset string
	extended.Add("mine", func(p *defenses.Params) (defenses.Defense, error) {
		n, preset = p.Int("n", 7), p.Text("preset", "heavy")
		return defenses.None{}, nil
	})
	assert.NotContains(t, original.Names(), "mine")
	assert.ElementsMatch(t, append(original.Names(), "mine"), extended.Names())

	_, err := extended.Open("mine:n=1700,preset=light")
	require.NoError(t, err)
	assert.Equal(t, 1700, n)
	assert.Equal(t, "light", preset)
	_, err = extended.Open("mine:n=1.5")
	require.EqualError(t, err, `defence mine: n must be a whole number, not "1.5"`)
}

func TestFilesAreDispatchedByKind(t *testing.T) {
	save := func(kind string) string {
		path := filepath.Join(t.TempDir(), "run:1")
		require.NoError(t, modelfile.Write(path, false, modelfile.File{Kind: kind}))
		return path
	}
	var catalogue defenses.Catalogue
	policy := save("policy")
	catalogue.AddLoader("policy", func(path string) (defenses.Defense, error) {
		assert.Equal(t, policy, path)
		return defenses.Dump{Overhead: 1}, nil
	})

	d, err := catalogue.Open(policy)
	require.NoError(t, err)
	assert.Equal(t, defenses.Dump{Overhead: 1}, d)
	_, err = catalogue.Open(save("attack"))
	require.ErrorContains(t, err, "holds an attack model, not a defence")
	_, err = catalogue.Open(save("frugal-checkpoint"))
	require.ErrorContains(t, err, `kind "frugal-checkpoint" is not a defence that this program can load (valid kinds: policy)`)
}

func TestSettingsAfterAFileAreExplained(t *testing.T) {
	t.Chdir(t.TempDir())
	for _, kind := range []string{"front", "policy"} {
		require.NoError(t, modelfile.Write(kind+".model", false, modelfile.File{Kind: kind}))
	}
	_, err := defenses.Builtin().Open("front.model:n=5")
	require.ErrorContains(t, err, "write front:model=front.model,n=5")
	_, err = defenses.Builtin().Open("policy.model:n=5")
	require.ErrorContains(t, err, "leave out :n=5")
}
