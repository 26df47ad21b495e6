package report

import (
	"bytes"
	"context"
	"encoding/csv"
	"encoding/json"
	"encoding/xml"
	"errors"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/evaluate"
)

// Names that would be markup, a formula or a command if they were not kept as text.
const (
	markupName  = `</td><img src=x onerror=alert(1)>&`
	formulaName = "=1+1,\"x\"\n\x00\u202e"
	latexName   = `[\input{x}]$_%é網`
)

// hostile has the results of an open world with drift and sweeps, in which sites and defences have those names.
var hostile = sync.OnceValues(func() (*evaluate.Results, error) {
	dir, err := os.MkdirTemp("", "jobs")
	if err != nil {
		return nil, err
	}
	defer os.RemoveAll(dir)
	names := map[string]string{"0": markupName, "1": formulaName, "2": latexName, "3": dataset.Unmonitored}
	var earlier, later dataset.Set
	for i, t := range dataset.Synthetic(dataset.SyntheticConfig{Sites: 4, Visits: 90, MeanCells: 150}) {
		if t.Site, t.Name = names[t.Site], markupName+t.Name; i%2 == 0 {
			earlier = append(earlier, t)
		} else {
			later = append(later, t)
		}
	}
	catalogue := defenses.Builtin()
	for _, name := range []string{markupName, formulaName, latexName} {
		catalogue.Add(name, func(*defenses.Params) (defenses.Defense, error) { return defenses.Dump{Overhead: 0.2}, nil })
	}
	results, err := evaluate.Run(context.Background(), evaluate.Config{
		Data: earlier, Test: later, Protocol: evaluate.Drift, Catalogue: &catalogue, Attacks: []string{"kfp:trees=10"}, Dir: dir,
		Defenses: []string{markupName, formulaName, latexName, "tamaraw:l=10"}, Sweeps: []evaluate.Sweep{{Key: "l", Values: []string{"5"}}},
	})
	if err == nil {
		results.Command = []string{"printf", "%s|", "--data", "it's $(here)", markupName}
	}
	return results, err
})

func hostileResults(t *testing.T) evaluate.Results {
	t.Helper()
	results, err := hostile()
	require.NoError(t, err)
	return *results
}

// written returns the folder of the hostile report.
func written(t *testing.T) string {
	t.Helper()
	dir := t.TempDir()
	require.NoError(t, Write(dir, new(hostileResults(t)), false))
	return dir
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	require.NoError(t, err)
	return string(content)
}

// svgTexts parses an SVG strictly, and returns its texts.
func svgTexts(t *testing.T, svg string) (texts []string) {
	t.Helper()
	for decoder := xml.NewDecoder(strings.NewReader(svg)); ; {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return texts
		}
		require.NoError(t, err)
		switch token := token.(type) {
		case xml.StartElement:
			assert.Contains(t, []string{"svg", "g", "path", "text"}, token.Name.Local)
		case xml.CharData:
			texts = append(texts, string(token))
		}
	}
}

func TestNamesStayTextInEveryFile(t *testing.T) {
	dir := written(t)

	var results evaluate.Results
	require.NoError(t, json.Unmarshal([]byte(read(t, dir, resultsFile)), &results))
	assert.Equal(t, evaluate.FormatVersion, results.FormatVersion)
	assert.Equal(t, formulaName, results.Defenses[1].Name)

	const defused = "'=1+1,\"x\"\uFFFD\uFFFD\uFFFD"
	for name, rows := range map[string]int{"summary.csv": 6, "attacks.csv": 6, "sites.csv": 24} {
		records, err := csv.NewReader(strings.NewReader(read(t, dir, name))).ReadAll()
		require.NoError(t, err)
		require.Len(t, records, 1+rows, name)
		assert.Equal(t, defused, records[1+2*rows/6][0])
		for _, cell := range slices.Concat(records...) {
			assert.NotRegexp(t, `^[=+@]`, cell)
		}
	}

	latex := read(t, dir, "table.tex")
	assert.Contains(t, latex, "\n"+`{[\textbackslash{}input\{x\}]\$\_\%é[U+7DB2]} & `)
	assert.Contains(t, latex, `\textgreater{}\&} & `)

	for _, name := range []string{"accuracy-bandwidth", "accuracy-delay", "precision-recall", "sites"} {
		assert.Subset(t, svgTexts(t, read(t, dir, plotsFolder, name+".svg")), []string{markupName, latexName})
		assert.True(t, strings.HasPrefix(read(t, dir, plotsFolder, name+".pdf"), "%PDF-"))
	}
	assert.Contains(t, svgTexts(t, read(t, dir, plotsFolder, "sweep-1.svg")), "5")
}

func TestTheCommandSurvivesAShell(t *testing.T) {
	out, err := exec.Command("sh", "-c", shellLine(hostileResults(t).Command)).Output()
	require.NoError(t, err)
	assert.Equal(t, "--data|it's $(here)|"+markupName+"|", string(out))
}

func TestInconclusiveResultsAreMarkedOrLeftOut(t *testing.T) {
	results := hostileResults(t)
	results.Defenses = slices.Clone(results.Defenses)
	results.Defenses[0].Grade = evaluate.Inconclusive
	var latex, svg bytes.Buffer
	require.NoError(t, writeLaTeX(&latex, &results))
	assert.Contains(t, latex.String(), `$^\dagger$ Inconclusive`)
	require.NoError(t, chartsOf(&results).costs[0].writeSVG(&svg))
	assert.NotContains(t, svgTexts(t, svg.String()), markupName)
}

func TestOneLongDelayDoesNotCrowdTheOthers(t *testing.T) {
	results := hostileResults(t)
	results.Defenses = slices.Clone(results.Defenses)
	results.Defenses[0].MeanDelaySeconds = new(100.0)
	var svg bytes.Buffer
	require.NoError(t, chartsOf(&results).costs[1].writeSVG(&svg))
	assert.Subset(t, svgTexts(t, svg.String()), []string{"1", "3", "10", "30"})
	assert.Greater(t, logPastOne{}.Normalize(0, 100, 2), 0.25)
}

func TestNoFileIsLost(t *testing.T) {
	results := hostileResults(t)
	results.Defenses, results.Variants = nil, nil
	dir := t.TempDir()
	require.NoError(t, os.WriteFile(filepath.Join(dir, Page), []byte("mine"), 0o666))
	require.ErrorIs(t, Write(dir, &results, false), fs.ErrExist)
	assert.Equal(t, "mine", read(t, dir, Page))

	require.NoError(t, Write(dir, &results, true))
	first, firstRun := read(t, dir, Page), results.Run
	require.NoError(t, Write(dir, &results, false))
	assert.NoDirExists(t, filepath.Join(dir, "earlier"))

	results.Run, results.Control.OpenWorld = "run-0", nil
	require.NoError(t, Write(dir, &results, false))
	assert.Equal(t, first, read(t, dir, "earlier", firstRun, Page))
	assert.NoFileExists(t, filepath.Join(dir, plotsFolder, "precision-recall.svg"), "a stale plot would pass for this run's")
}
