package dataset

import (
	"bytes"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const cleanText = "0.0\t1\n0.5\t-1\n0.5\t-1\n1.25\t1\n"

func loadText(t *testing.T, text string) Trace {
	t.Helper()
	set, _ := mustLoad(t, folderOf(t, map[string]string{"3-7": text}))
	return set[0]
}

func TestCellTextSpellings(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(cleanText)
	require.NoError(t, err)
	want := Trace{Name: "3-7", Site: "3", Directions: []Direction{1, -1, -1, 1}, Times: []float64{0, 0.5, 0.5, 1.25}}
	for name, text := range map[string]string{
		"clean":                 cleanText,
		"no last newline":       strings.TrimSpace(cleanText),
		"CRLF":                  strings.ReplaceAll(cleanText, "\n", "\r\n"),
		"CR":                    strings.ReplaceAll(cleanText, "\n", "\r"),
		"blank lines":           strings.ReplaceAll(cleanText, "\n", "\n\t\n"),
		"byte-order mark":       "\ufeff" + cleanText,
		"UTF-16":                utf16,
		"spaces":                strings.ReplaceAll(cleanText, "\t", "   "),
		"CSV":                   "# a comment\n\"Time (s)\",\"Direction\"\n" + strings.ReplaceAll(cleanText, "\t", ", ") + ",\n",
		"title rows":            "sep=;\nMy trace\n\ntime;direction\n" + strings.ReplaceAll(cleanText, "\t", ";"),
		"pandas":                ",time,direction\n0,0.0,1\n1,0.5,-1\n2,0.5,-1\n3,1.25,1\n",
		"other order":           "Direction\tTime (s)\n1\t0\n-1\t0.5\n-1\t0.5\n1\t1.25\n",
		"quoted decimal commas": "\"0,0\",1\n\"0,5\",-1\n\"0,5\",-1\n\"1,25\",1\n",
		"decimal commas":        strings.NewReplacer(".", ",", "\t", ";").Replace(cleanText),
		"savetxt":               "0e+00 1.0e+00\n5e-01 -1.0e+00\n5e-01 -1.0e+00\n1.25e+00 +1\n",
		"sizes":                 "0\t512\n0.5\t-888\n0.5\t-888\n1.25\t999\n",
		"size column":           "0\t1\t512\n0.5\t-1\t-512\n0.5\t-1\t512\n1.25\t1\t888\n",
		"no marked dummy":       strings.ReplaceAll(cleanText, "\n", "\t0\n"),
		"trailing padding":      cleanText + "0\t0\n0\t0\n",
	} {
		assert.Equal(t, want, loadText(t, text), name)
	}
	want.Times = nil
	assert.Equal(t, want, loadText(t, "direction\n1\n-1\n-1\n1\n0\n"))
}

func TestDummyMarks(t *testing.T) {
	for _, text := range []string{
		"0\t1\n1\t-888\n1\t-888\n2\t999\n3\t-1\n",
		"0\t1\t0\n1\t-1\t1\n1\t-1\t1\n2\t1\t1\n3\t-1\t0\n",
		"1\n-888\n-888\n888\n-1\n",
	} {
		got := loadText(t, text)
		assert.Equal(t, []Direction{1, -1, -1, 1, -1}, got.Directions, text)
		assert.Equal(t, []bool{false, true, true, true, false}, got.Dummy, text)
	}
}

func TestOneFileOfSizesMakes888ASizeInTheWholeSet(t *testing.T) {
	set, source := mustLoad(t, folderOf(t, map[string]string{"0-0": "0\t-888\n", "0-1": "0\t1448\n"}))
	assert.Nil(t, set[0].Dummy)
	assert.Equal(t, []string{sizesNote}, source.Notes)
}

func TestSuspectTextIsNoted(t *testing.T) {
	set, source := mustLoad(t, folderOf(t, map[string]string{"0-0": "2\t1\n1\t1\n"}))
	assert.Equal(t, []float64{2, 1}, set[0].Times)
	require.Len(t, source.Notes, 2)
	assert.Contains(t, source.Notes[0], "no cell is incoming")
	assert.Contains(t, source.Notes[1], "times go backwards in 1 traces")

	_, source = mustLoad(t, folderOf(t, map[string]string{"0-0": "0\t1\n8250\t-1\n"}))
	assert.Equal(t, []string{"most traces last over an hour; check that their times are in seconds"}, source.Notes)
}

var badText = map[string]string{
	cleanText + "1.3":               `line 5 ("1.3"): truncated or mixed: 1 columns, but the lines before have 2`,
	cleanText + "1.3\t-":            `line 5 ("1.3\t-"): "-" is not a direction`,
	"NaN\t1\n":                      "want a time in seconds",
	"#N/A\t1\n":                     "want a time in seconds",
	"time_ms,direction\n5,1\n":      `the header has the column "time_ms"`,
	"trace,time,direction\n7,0,1\n": `the header has the column "trace"`,
	"time,direction\n5,1,1\n":       "3 columns, but the header names 2",
	"0,1\n0.5,,1\n":                 "truncated or mixed",
	"just words\n":                  "not cell text",
	"1\t0.5\n":                      `"0.5" is not a direction`,
	"0\t1\n1\t0\n2\t1\n":            "a cell follows a direction of 0",
	"0\t1\t0\n1\t1\t512\n":          "mixes dummy marks (0 or 1) with sizes",
	"0\t1\t-512\n":                  "the size is negative",
	"0\t536\t0\n":                   "the second of three columns must be +1 or -1",
	"1600000000000\t1\n":            "too large to be in seconds",
	"0 1 2 3 4\n":                   "at most 3 columns",
	"\x89PNG\x00":                   "neither text nor a capture",
	"\x89HDF\r\n\x1a\n\x00":         "HDF5 is not read",
}

func TestBadTextNamesFileLineAndCause(t *testing.T) {
	for text, want := range badText {
		dir := folderOf(t, map[string]string{"0-0": cleanText, "0-1": text, "0-2": "also bad"})
		_, err := Load(t.Context(), dir)
		require.ErrorContains(t, err, filepath.Join(dir, "0-1"))
		require.ErrorContains(t, err, want)
	}
}

func TestParsingDoesNotAllocatePerLine(t *testing.T) {
	text := strings.Repeat(cleanText, 1000)
	assert.Less(t, testing.AllocsPerRun(3, func() { _, _ = parseCellText(strings.NewReader(text)) }), 100.0)
}

func FuzzCellText(f *testing.F) {
	f.Add("0\t1\t1\n0\t1\t1\n2,5\t-888\t0\n")
	for text := range badText {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		first, err := parseCellText(strings.NewReader(text))
		if err != nil || first.traces[0].Len() == 0 {
			return
		}
		require.NoError(t, first.traces.Validate())
		second, err := parseCellText(bytes.NewReader(appendCellText(nil, first.traces[0], true)))
		require.NoError(t, err)
		second.traces[0].markDummies(second.marked)
		require.Equal(t, first.traces, second.traces)
	})
}
