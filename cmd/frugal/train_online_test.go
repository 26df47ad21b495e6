package main

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/frugal/surakav"
	"github.com/frugal-wf/frugal/internal/settings"
	"github.com/frugal-wf/frugal/online"
)

const quickSurakav = "--defense surakav --generator-width 8 --generator-steps 200 --threads 1 "

func trainArgs(data, out, flags string) []string {
	return slices.Concat([]string{"train", "--data", data, "--out", out}, strings.Fields(flags))
}

func TestTrainPaletteAndSurakavToAnOverhead(t *testing.T) {
	data := syntheticFolder(t)
	for name, flags := range map[string]string{"palette": "--defense palette --set-size 2", "surakav": quickSurakav} {
		model := filepath.Join(t.TempDir(), "model")
		assert.Equal(t, name, succeedJSON(t, trainArgs(data, model, flags+" --overhead 0.6")...)["defense"])
		defended := succeedJSON(t, defendArgs(data, model, t.TempDir())...)
		assert.InEpsilon(t, 0.6, defended["bandwidth_overhead"], 0.03, name)
		assert.Subset(t, defended["traits"], map[string]any{"approximate": name == "surakav", "label": name == "palette"})
	}
}

func TestAGeneratorOutlivesAnOverheadThatIsOutOfReach(t *testing.T) {
	data, model := syntheticFolder(t), filepath.Join(t.TempDir(), "model")
	assert.Contains(t, fail(t, trainArgs(data, model, quickSurakav+"--overhead 10")...), "surakav:model="+model+".unfitted")
	assert.NoFileExists(t, model)
	succeed(t, defendArgs(data, model+".unfitted", t.TempDir())...)
}

func TestTrainFrugalOnlineWithAndWithoutAnAgent(t *testing.T) {
	data, dir := syntheticFolder(t), t.TempDir()
	agent, fromAgent, fromScratch := filepath.Join(dir, "agent"), filepath.Join(dir, "from-agent"), filepath.Join(dir, "from-scratch")
	succeed(t, quickTrain(data, agent, "--overhead", "0.1")...)
	succeed(t, quickTrain(data, fromScratch, "--overhead", "0.1", "--defense", "frugal-online")...)
	assert.Subset(t, succeedJSON(t, trainArgs(data, fromAgent, "--defense frugal-online --agent "+agent)...), map[string]any{"sites": 4.0, "overhead": 0.1})
	files := contents(t, dir)
	assert.Len(t, files, 3, "a checkpoint was left behind")
	assert.Zero(t, strings.Compare(files["from-agent"], files["from-scratch"]))

	pooled := succeedJSON(t, defendArgs(data, "frugal-online:profile=pooled,overhead=0.5,model="+fromAgent, t.TempDir())...)
	assert.InDelta(t, 0.5, pooled["bandwidth_overhead"], 0.02)
	assert.Subset(t, pooled["traits"], map[string]any{"label": false, "whole_trace": false})

	assert.Contains(t, fail(t, trainArgs(data, agent, "--force --defense frugal-online --agent "+agent)...), "is or contains the input")
	assert.Contains(t, fail(t, trainArgs(data, agent, "--force --defense frugal-online --agent "+fromAgent)...), `kind "frugal" is needed`)
}

func TestTrainRefusesFlagsThatItWouldIgnore(t *testing.T) {
	for want, flags := range map[string]string{
		"--set-size is for --defense palette, not frugal": "--set-size 5",
		"--alpha is for training FRUGAL's agent":          "--defense palette --alpha 0.2",
		"--passes is for training FRUGAL's agent":         "--defense frugal-online --agent a --passes 2",
		"--overhead sets --delta":                         "--defense surakav --overhead 1 --delta 0.5",
		"--agent is empty":                                "--defense frugal-online --agent=",
	} {
		assert.Contains(t, fail(t, trainArgs("not even read", filepath.Join(t.TempDir(), "model"), flags)...), want)
	}
}

func TestEveryLiveSettingIsDocumented(t *testing.T) {
	manual, err := os.ReadFile(filepath.Join("..", "..", "docs", "online.md"))
	require.NoError(t, err)
	for _, config := range []any{&online.FrugalConfig{}, &online.PaletteTraining{}, &online.PaletteConfig{}, &online.SurakavConfig{}, &surakav.Config{}} {
		for _, setting := range settings.Of(config) {
			assert.Contains(t, string(manual), setting.Name()+"` | "+setting.Default())
		}
	}
}
