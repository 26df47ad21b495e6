package dataset

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/internal/capture/capturetest"
)

func TestNamesAndFoldersGiveTheLabels(t *testing.T) {
	log, trace, pcap := cleanTexts[FormatMaybenot], cleanTexts[FormatCircpad], string(capturetest.PageLoad().Pcap())
	for name, c := range map[string]struct {
		content string
		// want has each file's "site name".
		want map[string]string
	}{
		"closed and open":       {cleanText, map[string]string{"closed/1-2": "1 1-2", "open/7": "unmonitored 7"}},
		"only open":             {cleanText, map[string]string{"open/7": "unmonitored 7"}},
		"underscores":           {cleanText, map[string]string{"1_2.txt": "1 1_2.txt", "a.example_3": "a.example a.example_3"}},
		"a folder for a site":   {cleanText, map[string]string{"a/0": "a a-0", "b/x.txt": "b b/x", "unmonitored/4": "unmonitored 4"}},
		"one word in each":      {cleanText, map[string]string{"a/visit-1": "a a-1", "b/visit-1": "b b-1"}},
		"Maybenot classes":      {log, map[string]string{"general/0.log": "general general-0", "rend/0.log": "rend rend-0"}},
		"Maybenot one class":    {log, map[string]string{"4/0.log": "4 4-0"}},
		"Maybenot folder rules": {log, map[string]string{"0/0-1.log": "0 0-1", "1/0-2.log": "1 1-2"}},
		"Maybenot flat":         {log, map[string]string{"0-1.log": "0 0-1", "1-1.log": "1 1-1", "5.log": "unmonitored 5"}},
		"BigEnough":             {log, map[string]string{"0030-0002-0005.log": "30 0030-0002-0005", "0000-0000-0000.log": "0 0000-0000-0000"}},
		"Goodenough":            {trace, map[string]string{"monitored/12-3.trace": "12 12-3", "unmonitored/12-0.trace": "unmonitored 0"}},
		"hosts":                 {trace, map[string]string{"x/a.example.trace": "a.example a.example", "y/b.example.trace": "b.example b.example"}},
		"crawler": {pcap, map[string]string{
			"0_a_b.example_1/capture.pcap": "a_b.example 0_a_b.example_1", "more/captcha_2_a_b.example_0/capture.pcap": "a_b.example captcha_2_a_b.example_0",
		}},
		"captures by folder": {pcap, map[string]string{"a/0.pcap": "a a-0", "b/1.pcapng": "b b-1"}},
		"captures by name":   {pcap, map[string]string{"3-0.pcap": "3 3-0", "a_1.pcap": "a a_1", "0_b_1.pcap": "b 0_b_1", "9.pcap": "unmonitored 9"}},
	} {
		files := make(map[string]string)
		var want, got []string
		for file, label := range c.want {
			files[file], want = c.content, append(want, label)
		}
		set, _ := mustLoad(t, folderOf(t, files))
		for _, trace := range set {
			got = append(got, trace.Site+" "+trace.Name)
		}
		assert.ElementsMatch(t, want, got, name)
	}
}

func TestACrawlersFolder(t *testing.T) {
	pcap := string(capturetest.PageLoad().Pcap())
	dir := folderOf(t, map[string]string{
		"0_a_0/capture.pcap": pcap, "0_a_0/capture.pcap.original": pcap, "0_a_0/screenshot.png": "\x89PNG\x00",
		"0_b_0/capture.pcap": "", "1_b_0/capture.pcap.gz": gzipped(t, pcap[:len(pcap)-3]),
		"logs/tor.log": "May 01 10:00:00.000 [notice] Bootstrapped\n", "logs/urls.csv": "1,a\n2,b\n",
	})
	set, source := mustLoad(t, dir)
	_, sites := namesAndSites(set)
	assert.Equal(t, []string{"a", "b", "b"}, sites)
	assert.Equal(t, []int{capturetest.PageLoadCells, 0}, []int{set[0].Len(), set[1].Len()})
	assert.Equal(t, []float64{0, 0.001}, set[0].Times[:2])
	assert.Equal(t, []string{"0_a_0/capture.pcap.original", "0_a_0/screenshot.png", "logs/tor.log", "logs/urls.csv"}, skippedNames(source))
	assert.Equal(t, []string{"the capture ends in the middle of a packet (in 1 of 3 files, such as 1_b_0/capture.pcap)"}, source.Notes)

	set, sources, err := Reader{Level: Packets}.Load(t.Context(), dir)
	require.NoError(t, err)
	assert.Equal(t, Packets, sources[0].Level)
	assert.Less(t, set[0].Len(), capturetest.PageLoadCells/2)
}

func TestArchivesReadLikeTheirFolders(t *testing.T) {
	files := map[string]string{
		"set/2-10": cleanText, "set/2-9.cell.gz": gzipped(t, cleanText), "set/7": "", "set/README": "Hello.\n", "set/._2-10": "\x00",
		"set/front/2-10": cleanText, "__MACOSX/set/2-10": "\x00",
		"set/3-0": strings.Repeat("0.000000000000000000000000000001\t-1\n", 250_000), // too large to be buffered
	}
	want, _ := mustLoad(t, folderOf(t, files))
	require.Len(t, want, 4)
	tar := tarOf(t, files)
	for name, content := range map[string]string{
		"a.tar": tar, "a.tgz": gzipped(t, tar), "a.tar.zst": zstandard(t, tar), "a.zip": zipOf(t, files), "no suffix": zipOf(t, files),
		"nested.zip": zipOf(t, map[string]string{"README": "Hello.\n", "data/a.tar.gz": gzipped(t, tar)}),
	} {
		got, source := mustLoad(t, fileOf(t, name, content))
		assert.Equal(t, want, got, name)
		assert.Subset(t, skippedNames(source), []string{"set/README", "set/._2-10", "set/front"}, name)
	}
}

func TestPartsOfAnArchive(t *testing.T) {
	x := matrix(t, rows{{1, -1}})
	files := map[string]string{
		"d/X_train.npy": x, "d/y_train.npy": matrix(t, rows{{3}}), "d/X_test.npy": x, "d/y_test.npy": matrix(t, rows{{4}}),
		"d/two.npz": contentOf(t, fixtures+"directions/two-pairs.npz"), "d/text/5-0": cleanText,
	}
	for name, content := range map[string]string{"a.zip": zipOf(t, files), "a.tar.gz": gzipped(t, tarOf(t, files))} {
		path := fileOf(t, name, content)
		_, err := Load(t.Context(), path)
		require.ErrorContains(t, err, "several data sets")
		_, err = Load(t.Context(), path+":e")
		require.ErrorContains(t, err, `has no member "e"`)
		_, err = Load(t.Context(), path+":d/text/", path+":d/text/5-0")
		require.ErrorContains(t, err, "given twice")

		set, _ := mustLoad(t, path+":d/X_test.npy", path+":d/X_train.npy", path+":d/text", path+":d/two.npz:X_a")
		_, sites := namesAndSites(set)
		assert.Equal(t, []string{"4", "3", "5", "2"}, sites)
	}
}

func TestDamagedArchivesAreRefused(t *testing.T) {
	files := map[string]string{"0-0": strings.Repeat(cleanText, 999), "0-1": cleanText}
	tar := tarOf(t, files)
	for name, whole := range map[string]string{
		"a.tar": tar, "a.tar.gz": gzipped(t, tar), "a.zip": zipOf(t, files), "0-0.gz": gzipped(t, files["0-0"]), "0-0.zst": zstandard(t, files["0-0"]),
		"a.tar.xz": contentOf(t, fixtures+"directions/pair.tar.xz"), "0.pcap.gz": gzipped(t, string(capturetest.PageLoad().Pcap())),
	} {
		path := fileOf(t, name, whole[:len(whole)*3/4])
		_, err := Load(t.Context(), path)
		require.ErrorContains(t, err, path)
		require.ErrorContains(t, err, "truncated")
	}
}

func TestLinksInAFolder(t *testing.T) {
	dir := folderOf(t, map[string]string{"a/0": cleanText})
	require.NoError(t, os.Symlink(folderOf(t, map[string]string{"0": cleanText}), filepath.Join(dir, "b")))
	require.NoError(t, os.Symlink(dir, filepath.Join(dir, "loop")))
	t.Chdir(dir)
	set, source := mustLoad(t, ".")
	assert.Equal(t, []string{"a", "b"}, set.Sites())
	assert.Equal(t, []string{"loop"}, skippedNames(source))
	_, err := Load(t.Context(), ".", "a/0")
	require.ErrorContains(t, err, "given twice")
}

func FuzzAnyFile(f *testing.F) {
	files := map[string]string{"a/0-0": cleanText, "X_a.npy": contentOf(f, fixtures+"written/matrix.npy")}
	for _, seed := range []string{tarOf(f, files), zipOf(f, files), gzipped(f, cleanText), zstandard(f, cleanText)} {
		f.Add(seed)
	}
	for _, name := range []string{"directions/pair.tar.xz", "directions/dict-protocol0", "directions/tuple-protocol1", "pages/versions.pkl", "pages/others.pkl"} {
		f.Add(contentOf(f, fixtures+name))
	}
	path := fileOf(f, "0-0", "")
	f.Fuzz(func(t *testing.T, content string) {
		require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
		description, _ := Reader{}.Describe(t.Context(), path)
		require.NoError(t, description.Set.Validate())
	})
}
