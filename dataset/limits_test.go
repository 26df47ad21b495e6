package dataset

import (
	"archive/tar"
	"runtime"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/npy"
	"github.com/frugal-wf/frugal/internal/textfile"
)

func zeros(t *testing.T, rows, width, present int) string {
	t.Helper()
	var file strings.Builder
	require.NoError(t, npy.WriteHeader(&file, "|i1", rows, width))
	return file.String() + strings.Repeat("\x00", present)
}

func TestFilesPastTheLimitsAreRefusedInLittleMemory(t *testing.T) {
	// Compressed streams may be joined, so a few kilobytes stand for any size.
	bomb := func(start, text string) string {
		return zstandard(t, start) + strings.Repeat(zstandard(t, strings.Repeat(text, 4<<20/len(text))), 1000)
	}
	var hugeMember strings.Builder
	require.NoError(t, tar.NewWriter(&hugeMember).WriteHeader(&tar.Header{Name: "0-0", Size: 1 << 50}))
	nested := cleanText
	for range maxArchives + 1 {
		nested = zipOf(t, map[string]string{"0-0": nested})
	}
	label := matrix(t, rows{{0}})
	for want, content := range map[string]string{
		"limit of 600000 traces":             bomb("", "u 1700000000000 1700000000000:512\n"),
		"limit of 5000000 cells":             bomb("", "1\n"),
		"lines in a row hold no data":        bomb("", "\n"),
		"longer than the limit of 32 MB":     bomb("", "1"),
		"JSON is longer than the limit":      bomb(`{"packets": [`, "  "),
		"neither text nor":                   bomb("", "\x00"),
		"opcode 0x00":                        bomb("\x80\x04", "\x00"),
		"the limit is 5000 times":            bomb(zeros(t, 1e6, 5000, 0), "\x00"),
		"declares 1000000000000 rows":        bomb(zeros(t, 1e12, 1, 0), "\x00"),
		"declares 30000000000 entries":       bomb(zeros(t, 1e6, 30000, 0), "\x00"),
		"declares 3000001 rows":              zipOf(t, map[string]string{"X.npy": zeros(t, maxTraces+1, 0, 0), "y.npy": label}),
		"declares rows of 5000001 entries":   zipOf(t, map[string]string{"X.npy": zeros(t, 1, maxCells+1, maxCells+1), "y.npy": label}),
		"declares 5000000000000 bytes":       zeros(t, 1e9, 5000, 9),
		"declares 1125899906842624 bytes":    hugeMember.String(),
		"declares 1000000000000 bytes, and":  "1700000000000000000\t1000000000000\t0\n",
		"archives are nested deeper":         nested,
		"folders are nested deeper":          zipOf(t, map[string]string{strings.Repeat("a/", 50) + "0-0": cleanText}),
		"compressed twice":                   gzipped(t, gzipped(t, cleanText)),
		"exceeded max depth":                 `{"packets": [` + strings.Repeat("[", 100_000),
		"repeats more rows than a file":      "\x80\x02](]q\x00(" + strings.Repeat("K\x02", 1000) + "e" + strings.Repeat("h\x00", 100_000) + "e.",
		"more than the limit of 64 columns":  strings.Repeat("1,", textfile.MaxLineBytes/4),
		"a trace has more than the limit of": strings.Repeat("1700000000000000000\t4000000\t0\n", 1000),
	} {
		path := fileOf(t, "0-0", content)
		var before, after runtime.MemStats
		runtime.ReadMemStats(&before)
		_, err := Load(t.Context(), path)
		runtime.ReadMemStats(&after)
		require.ErrorContains(t, err, want)
		require.ErrorContains(t, err, path)
		assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(500<<20), want)
	}
}
