package dataset

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

const (
	sent     = " circpad_cell_event_nonpadding_sent\n"
	received = " circpad_cell_event_nonpadding_received\n"
	logged   = "May 01 10:00:00.000 [info] circpad_trace_event: timestamp="
)

// cleanTexts hold the cells of cleanText in each text format.
var cleanTexts = map[Format]string{
	FormatCellText:   cleanText,
	FormatWFDefProxy: "1700000000500000000\t-1072\t0\n1700000000000000000\t536\t0\n1700000001000000000\t20\t0\n1700000001250000000\t500\t0\n",
	FormatMaybenot:   "0,s,514\n500000000,r,514\n500000000,rn,514\n1250000000,sn,514\n",
	FormatCircpad: "0000000000000000 circpad_machine_event_circ_added_hop\n0000000000000000" + sent +
		"0000000000000007 connection_ap_handshake_send_begin a.example\n0000000500000000" + received + "0000000500000000" + received +
		"0000001250000000" + sent,
	FormatTorLog: "May 01 10:00:00.000 [notice] Bootstrapped 100% (done): Done\n" +
		logged + "7000000000 source=client client_circ_id=2 event=circpad_cell_event_nonpadding_sent\n" +
		logged + "7000000001 source=client client_circ_id=3 event=circpad_machine_event_circ_built\n" +
		strings.Repeat(logged+"7500000000 source=client client_circ_id=2 event=circpad_cell_event_nonpadding_received\n", 2) +
		logged + "8250000000 source=client client_circ_id=2 event=circpad_cell_event_nonpadding_sent\n",
	FormatRelayLog:  `650 GWF {"domain":"192.0.2.1","port":3,"cells":[[0,1,0,3,0],[0.5,1,1,3,0],[0.5,1,1,3,0],[1.25,1,0,9,0]]}` + "\n",
	FormatPanchenko: "3 1699999999000 1 1700000000000:192.0.2.1:-512 1700000000500:2001:db8::1:512 1700000000500:512 1700000001250:192.0.2.1:-512\n",
	FormatPacketJSON: "{\n" + `"packets": [{"timestamp": "2020-05-01 23:59:59.500000", "direction": "request", "size": 583},` + "\n" +
		strings.Repeat(`{"timestamp": "2020-05-02 00:00:00", "direction": "response", "size": 1500},`+"\n", 2) +
		`{"timestamp": "2020-05-02 00:00:00.75", "direction": "request", "size": 583}], "subclass": "3", "request": 9}` + "\n",
	FormatAWFCSV: "id;timestamp;direction;length;ack\n0;1700000000.0;1;543;0\n1;1700000000.1;-1;0;1\n2;1700000001.25;1;543;0\n" +
		"3;1700000000.5;-1;543;0\n4;1700000000.5;-1;543;0\n",
}

func TestEveryTextFormatIsRecognisedHoweverItIsSaved(t *testing.T) {
	for format, text := range cleanTexts {
		utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		require.NoError(t, err)
		for how, saved := range map[string]string{
			"clean":           text,
			"CRLF":            strings.ReplaceAll(text, "\n", "\r\n"),
			"CR":              strings.ReplaceAll(text, "\n", "\r"),
			"blank lines":     "\n" + strings.ReplaceAll(text, "\n", " \n\n"),
			"no last newline": strings.TrimSpace(text),
			"byte-order mark": "\ufeff" + text,
			"UTF-16":          utf16,
			"gzip":            gzipped(t, text),
			"zstd":            zstandard(t, text),
		} {
			t.Run(string(format)+"/"+how, func(t *testing.T) {
				set, source := mustLoad(t, folderOf(t, map[string]string{"3/3-7": saved}))
				assert.Equal(t, format, source.Format)
				require.Len(t, set, 1)
				assert.Equal(t, "3", set[0].Site)
				set[0].Name, set[0].Site = "", ""
				assert.Equal(t, Trace{Directions: []Direction{1, -1, -1, 1}, Times: []float64{0, 0.5, 0.5, 1.25}}, set[0])
			})
		}
	}
}

func TestTablesReadWithAnySeparatorAndAHeader(t *testing.T) {
	for format, own := range map[Format]string{FormatMaybenot: ",", FormatWFDefProxy: "\t"} {
		want := loadText(t, cleanTexts[format])
		for _, separator := range []string{" ", "\t", ";", ", "} {
			got := loadText(t, strings.ReplaceAll("time"+own+"a"+own+"b\n"+cleanTexts[format], own, separator))
			assert.Equal(t, want, got, "%s with %q", format, separator)
		}
	}
}

func TestDummiesInLogsAreMarked(t *testing.T) {
	for _, text := range []string{
		"0,sn\n1,rn\n1,rp\n2,sp\n",
		"1700000000000000000\t536\t0\n1700000000000000001\t-536\t-536\n1700000000000000002\t0\t536\n",
		"0" + sent + "1" + received + "1 circpad_cell_event_padding_received\n2 circpad_cell_event_padding_sent\n",
	} {
		want := Trace{Name: "3-7", Site: "3", Directions: []Direction{1, -1, -1, 1}, Times: []float64{0, 1e-9, 1e-9, 2e-9}, Dummy: []bool{false, false, true, true}}
		assert.Equal(t, want, loadText(t, text))
	}
}

func TestCellsAreToldFromPackets(t *testing.T) {
	for text, want := range map[string]Level{
		"0,s,512\n": Cells, "0,s\n": Cells, "0,s,1420\n": Packets, "0\t-512\n": Cells, "0\t-1448\n": Packets, "0\t-1\t-1448\n": Packets,
		"u 1700000000000 1700000000000:1448\n": Packets, cleanTexts[FormatPacketJSON]: Packets,
	} {
		_, source := mustLoad(t, fileOf(t, "0-0", text))
		assert.Equal(t, want, source.Level, text)
	}
	_, sources, err := Reader{}.Load(t.Context(), fileOf(t, "0-0", "0,s\n"), fileOf(t, "0-1", "0,s,1420\n"))
	require.NoError(t, err)
	assert.Contains(t, strings.Join(sources[1].Notes, "\n"), "it holds packets, but")
}

func TestCircpadIsSeenFromTheClient(t *testing.T) {
	client, relay := "0"+sent+"1"+received+"2"+received, "0"+received+"1"+sent+"2"+sent
	upload := "0" + sent + "1" + sent + "2" + received
	for _, c := range []struct {
		text   string
		format Format
		want   []Direction
	}{
		{client, "", []Direction{1, -1, -1}},
		{relay, "", []Direction{1, -1, -1}},
		{relay, FormatCircpad, []Direction{1, -1, -1}},
		{relay, FormatCircpadClient, []Direction{-1, 1, 1}},
		{upload, FormatCircpadRelay, []Direction{-1, -1, 1}},
		{"0 connection_ap_handshake_send_begin a.example\n" + upload, "", []Direction{1, 1, -1}},
		{logged + "1 source=relay client_circ_id=2 event=circpad_cell_event_nonpadding_sent\n", "", []Direction{-1}},
	} {
		set, _, err := Reader{Format: c.format}.Load(t.Context(), folderOf(t, map[string]string{"a.example.trace": c.text}))
		require.NoError(t, err)
		assert.Equal(t, c.want, set[0].Directions, c)
		assert.Equal(t, "a.example", set[0].Site)
	}
	_, err := Load(t.Context(), fileOf(t, "a.trace", upload))
	require.ErrorContains(t, err, "give the format circpad-client or circpad-relay")
}

func TestATorLogWithoutCellsIsSkippedWhateverItsName(t *testing.T) {
	for _, format := range []Format{FormatCircpad, FormatTorLog} {
		set, source := mustLoad(t, folderOf(t, map[string]string{
			"0-0.trace": cleanTexts[format],
			"0-1.trace": "May 01 10:00:00.000 [notice] Bootstrapped 100% (done): Done\n",
		}))
		assert.Len(t, set, 1, format)
		assert.Equal(t, []Skipped{{"0-1.trace", "a Tor log without circuit-padding events"}}, source.Skipped, format)
	}
}

func TestFilesOfManyTraces(t *testing.T) {
	circuit := func(id string) string {
		return logged + "1 source=client client_circ_id=" + id + " event=circpad_cell_event_nonpadding_sent\n"
	}
	for text, want := range map[string][]string{
		circuit("2") + circuit("3") + circuit("2"): {"tor-0", "tor-1"},
		`{"domain":"www.a.example","shortest_private_suffix":"a.example","port":443,"cells":[]}` + "\n" +
			`2000-01-01 00:16:40 [INFO] 650 GWF {"domain":"b.example","shortest_private_suffix":null,"port":443,"cells":[]}`: {"a.example-0", "b.example-0"},
		"a 1700000000000 1700000000000:-512\na 1700000009000 1\n": {"a-0", "a-1"},
	} {
		set, _ := mustLoad(t, fileOf(t, "tor.log", text))
		names, _ := namesAndSites(set)
		assert.Equal(t, want, names)
	}
}

var badLogs = map[string]string{
	"0,s\n5,x\n":                      `line 2 ("5,x"): "x" is not one of s, r`,
	"0,s,514\n5,r\n":                  "truncated or mixed",
	"0,s\n0.5,r\n":                    "not a time in whole nanoseconds",
	"0,s\n3.7E+10,r\n":                "written out in full",
	"time (ms),event\n0,s\n":          "times are nanoseconds",
	"NaN,s\n5,r\n":                    `has "NaN" for its time`,
	"0,s\tx,514\n5,r,514\n":           "line 1",
	"0,s,514\n1,r,big\n":              `"big" is not a size`,
	"1700000000000000000\t1\t512\n":   "looks like a direction",
	"0" + sent + "5 circpad_cell_ev":  "truncated or damaged",
	"0" + sent + "5":                  "truncated or not a circuit-padding trace",
	logged + "5 source=cli":           "truncated or damaged",
	`650 GWF {"cells":[[0,1,`:         "truncated or damaged JSON",
	`650 GWF {"cells":[[0,1,2,3,0]]}`: "cell 0: want",
	`650 GWF {"port":1}`:              `has no "cells"`,
	"u 1700000000000 1 1700000000000:192.0.2.1:-512 17000":                 "is not milliseconds:guard:size",
	`{"packets": [{"timestamp": "noon", "direction": "request"}]}`:         `timestamp is "noon"`,
	`{"packets": [{"timestamp": "2020-05-01 10:00:00", "direction": ""}]}`: "want request or response",
	"timestamp;direction;ack\n5;0;0\n":                                     "0 is not a direction",
}

func TestBadLogsNameFileAndCause(t *testing.T) {
	for text, want := range badLogs {
		path := fileOf(t, "0-0.log", text)
		_, err := Load(t.Context(), path)
		require.ErrorContains(t, err, path+": ", text)
		require.ErrorContains(t, err, want)
	}
}

func TestFormatOverridesTheContent(t *testing.T) {
	const fromZero = "0\t536\t0\n500000000\t-536\t0\n" // no Unix time, so no signature
	dir := folderOf(t, map[string]string{"0-0.cell": fromZero, "README": "Hello.\n", "0-0.log": "0,s\n"})
	for _, path := range []string{dir, dir + "/0-0.cell"} {
		set, _, err := Reader{Format: FormatWFDefProxy}.Load(t.Context(), path)
		require.NoError(t, err)
		assert.Equal(t, Set{{Name: "0-0.cell", Site: "0", Directions: []Direction{1, -1}, Times: []float64{0, 0.5}}}, set)
	}
	_, sources, err := Reader{Format: FormatMaybenot}.Load(t.Context(), dir)
	require.NoError(t, err)
	assert.Equal(t, []string{"0-0.cell", "README"}, skippedNames(sources[0]))

	for reader, want := range map[*Reader]string{
		{Format: FormatCapture}: "not a capture", {Format: FormatNPZ}: "not a zip archive", {Format: "xls"}: "unknown format",
		{Level: "bytes"}: "unknown level", {Unmonitored: "9", Format: FormatMaybenot}: `no trace has the label "9"`,
	} {
		_, _, err := reader.Load(t.Context(), dir+"/0-0.log")
		require.ErrorContains(t, err, want)
	}
}

func FuzzTextFormats(f *testing.F) {
	for _, text := range cleanTexts {
		f.Add(text)
	}
	for text := range badLogs {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		textFormatOf([]byte(text))
		for format := range cleanTexts {
			if p, err := (Reader{}).parse(format, strings.NewReader(text)); err == nil {
				require.NoError(t, p.traces.Validate())
			}
		}
	})
}
