package frugal

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/reference"
	"github.com/frugal-wf/frugal/internal/supervised"
)

// topBlocks returns the block that the agent likes best in each trace, with none masked.
func topBlocks(t *testing.T, agent *Agent, traces dataset.Set) (blocks []int) {
	t.Helper()
	require.NoError(t, agent.run(func(s *cgo.Scope) {
		for _, logits := range agent.byTrace(s, agent.actor.apply(s, agent.encode(s, traces))) {
			blocks = append(blocks, highest(logits, 1)...)
		}
	}))
	return blocks
}

func TestImportReadsPyTorchCheckpoints(t *testing.T) {
	encoder, actor := filepath.Join(reference.Folder, "encoder.pth"), filepath.Join(reference.Folder, "actor.pth")
	agent, err := Import(encoder, actor, Config{InputLength: 500, Hidden: 6})
	require.NoError(t, err)
	traces := dataset.Set{reference.Trace(0, 40), reference.Trace(1, 200), reference.Trace(2, 330), reference.Trace(3, 600)}
	assert.Equal(t, reference.Answers[[]int](t, "top-blocks.json"), topBlocks(t, agent, traces))
	assert.Equal(t, []string{"top", "one"}, []string{agent.config.Selection, agent.config.Counts})

	_, err = Import(actor, encoder, Config{})
	require.ErrorContains(t, err, `encoder: `+actor+`: tensor "conv1.weight" is missing`)
	_, err = Import(encoder, actor, Config{})
	assert.ErrorContains(t, err, "has shape [6 100], not [125 1000]")
}

// The authors' files are not ours to ship. FRUGAL_ARTIFACT names a folder with their weights and their unpacked data.zip.
func TestTheAuthorsWeights(t *testing.T) {
	folder := os.Getenv("FRUGAL_ARTIFACT")
	if folder == "" {
		t.Skip("FRUGAL_ARTIFACT is not set")
	}
	goodsample, err := dataset.Load(t.Context(), filepath.Join(folder, "CW_X_train_goodsamples_20.pkl"))
	require.NoError(t, err)
	encoderPath := filepath.Join(folder, "state_encoder.pth")
	agent, err := Import(encoderPath, filepath.Join(folder, "df_0716-bwo0.3weights_sac_ongs20.pth"), Config{})
	require.NoError(t, err)

	withHead, err := supervised.New(agent.engine, agent.config.encoder().withHead(), goodsample.Sites(), 0)
	require.NoError(t, err)
	require.NoError(t, loadPyTorch(agent.engine, withHead.Weights, encoderPath))
	logits, err := withHead.Logits(t.Context(), goodsample)
	require.NoError(t, err)
	classes, err := withHead.Classes(goodsample)
	require.NoError(t, err)
	accuracy, _ := supervised.Score(logits, classes)
	t.Logf("the encoder with its head labels %.0f of %d traces correctly", accuracy*float64(len(goodsample)), len(goodsample))
	assert.InDelta(t, 1578, accuracy*1900, 0.01)

	favourites := map[int]int{}
	for _, block := range topBlocks(t, agent, goodsample) {
		favourites[block]++
	}
	assert.Equal(t, []int{1108, 424}, []int{favourites[14], favourites[852]})
}
