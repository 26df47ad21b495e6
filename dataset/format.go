package dataset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/frugal-wf/frugal/internal/capture"
	"github.com/frugal-wf/frugal/internal/filetree"
	"github.com/frugal-wf/frugal/internal/npy"
	"github.com/frugal-wf/frugal/internal/pickle"
	"github.com/frugal-wf/frugal/internal/textfile"
)

// Format names a file format.
type Format string

// The formats that are read. docs/data.md describes them.
const (
	FormatCellText   Format = "cell-text"
	FormatWFDefProxy Format = "wfdefproxy"
	FormatMaybenot   Format = "maybenot"
	// FormatCircpad is Tor's circuit-padding traces. The two formats after it also say which side recorded them.
	FormatCircpad       Format = "circpad"
	FormatCircpadClient Format = "circpad-client"
	FormatCircpadRelay  Format = "circpad-relay"
	FormatTorLog        Format = "tor-log"
	FormatRelayLog      Format = "relay-log"
	FormatPanchenko     Format = "panchenko"
	FormatPacketJSON    Format = "packet-json"
	FormatAWFCSV        Format = "awf-csv"
	// FormatCapture is pcap and pcapng.
	FormatCapture Format = "pcap"
	FormatNPZ     Format = "npz"
	FormatNPY     Format = "npy"
	FormatPickle  Format = "pickle"
)

// formatArchive is tar and zip, which hold files of the other formats.
const formatArchive Format = "archive"

// Formats returns the formats that are read.
func Formats() []Format {
	return []Format{
		FormatCellText, FormatWFDefProxy, FormatMaybenot, FormatCircpad, FormatCircpadClient, FormatCircpadRelay, FormatTorLog,
		FormatRelayLog, FormatPanchenko, FormatPacketJSON, FormatAWFCSV, FormatCapture, FormatNPZ, FormatNPY, FormatPickle,
	}
}

func (f Format) isArray() bool { return f == FormatNPZ || f == FormatNPY || f == FormatPickle }

// recognisedAs returns what formatOf answers for files of this format.
func (f Format) recognisedAs() Format {
	if f == FormatCircpadClient || f == FormatCircpadRelay {
		return FormatCircpad
	}
	return f
}

// parse reads a file of a format that is neither an array nor an archive.
func (r Reader) parse(format Format, content io.Reader) (parsed, error) {
	switch format {
	case FormatWFDefProxy:
		return parseWFDefProxy(content)
	case FormatMaybenot:
		return parseMaybenot(content)
	case FormatCircpad:
		return parseCircpad(content)
	case FormatTorLog:
		return parseTorLog(content)
	case FormatRelayLog:
		return parseRelayLog(content)
	case FormatPanchenko:
		return parsePanchenko(content)
	case FormatPacketJSON:
		return parsePacketJSON(content)
	case FormatAWFCSV:
		return parseAWFCSV(content)
	case FormatCapture:
		return r.parseCapture(content)
	default:
		return parseCellText(content)
	}
}

// formatOf goes by content. A suffix decides only for a damaged array file, so that the error says what is wrong with it.
// Cell text has no signature, and is the answer for everything else.
func formatOf(c *filetree.Content) Format {
	suffix := strings.ToLower(path.Ext(c.Name))
	switch {
	case c.IsZip() && (suffix == ".npz" || suffix != ".zip" && startsWithArray(c.Head)):
		return FormatNPZ
	case c.IsArchive():
		return formatArchive
	case bytes.HasPrefix(c.Head, []byte(npy.Magic)):
		return FormatNPY
	case capture.Recognises(c.Head):
		return FormatCapture
	case pickleStart.Match(c.Head) && pickle.CheckHead(c.Head) == nil, len(c.Head) > 1 && c.Head[0] == 0x80 && c.Head[1] <= 5:
		return FormatPickle
	}
	if format := textFormatOf(c.Head); format != FormatCellText {
		return format
	}
	switch suffix {
	case ".npz":
		return FormatNPZ
	case ".npy":
		return FormatNPY
	case ".pkl", ".pickle", ".p":
		return FormatPickle
	}
	return FormatCellText
}

// pickleStart is how protocols 0 and 1, which have no signature, begin an array, a list, a dict or a tuple of them.
var pickleStart = regexp.MustCompile(`^\(?(cnumpy\.|ccollections\r?\n|\([ld]p\d|[\]}]q)`)

// startsWithArray reports whether the first member of a zip archive is named as NumPy names it.
func startsWithArray(head []byte) bool {
	const lengthAt, nameAt = 26, 30
	if len(head) < nameAt {
		return false
	}
	name := head[nameAt:min(nameAt+int(head[lengthAt]), len(head))]
	return bytes.HasSuffix(name, []byte(".npy")) && !bytes.Contains(name, []byte("/"))
}

// textSignatures match a line near the start of a file. The first that matches wins.
var textSignatures = []struct {
	format Format
	line   *regexp.Regexp
}{
	{FormatMaybenot, regexp.MustCompile(`(?i)^"?[0-9][0-9.,e+]*"?[ \t,;|]+"?[sr][np]?"?([ \t,;|]+"?[0-9.]*"?)*$`)},
	{FormatWFDefProxy, regexp.MustCompile(`^"?[0-9]{16,19}(\.0)?"?([ \t,;|]+"?[-+]?[0-9.]+"?){2}[,;]*$`)},
	{FormatCircpad, regexp.MustCompile(`^"?[0-9]+"?[ \t,;|]+"?(circpad|connection_ap)_`)},
	{FormatRelayLog, regexp.MustCompile(`650 GWF \{|^\{.*"cells": ?\[`)},
	{FormatTorLog, regexp.MustCompile(`circpad_trace_event.*timestamp=[0-9]|^\w{3} \d\d [0-9:.]+ \[(debug|info|notice|warn|err)\] `)},
	{FormatPanchenko, regexp.MustCompile(`^\S+\s+[0-9]{10,}\s+([0-9]+\s+)?[0-9]{10,}:`)},
	{FormatPacketJSON, regexp.MustCompile(`^(\{.*)?"packets"\s*:\s*\[`)},
	{FormatAWFCSV, regexp.MustCompile(`(?i)^([\w" ]*[;,\t])*[ "]*ack[ "]*([;,\t][\w" ]*)*$`)},
}

func textFormatOf(head []byte) Format {
	const linesTried = 12
	tried := 0
	for line := range bytes.FieldsFuncSeq(textfile.DecodeHead(head), func(r rune) bool { return r == '\n' || r == '\r' }) {
		line = bytes.TrimSpace(line)
		if plainCell.Match(line) || tried == linesTried {
			break
		}
		for _, signature := range textSignatures {
			if signature.line.Match(line) {
				return signature.format
			}
		}
		tried++
	}
	return FormatCellText
}

// plainCell spares most files of cell text the other patterns.
var plainCell = regexp.MustCompile(`^[0-9.]{1,24}\s-?[0-9]+$`)

// explainForeign names the formats that people try and that are not read, and returns nil for any other.
func explainForeign(head []byte) error {
	if bytes.IndexByte(head, 0) < 0 {
		return nil
	}
	for signature, advice := range map[string]string{
		"\x89HDF\r\n":        "HDF5 is not read; save its circuits as an npz of signed times",
		"7z\xbc\xaf\x27\x1c": "7z archives are not read; unpack it first",
		"Rar!\x1a\x07":       "rar archives are not read; unpack it first",
	} {
		if bytes.HasPrefix(head, []byte(signature)) {
			return errors.New(advice)
		}
	}
	if bytes.IndexByte(textfile.DecodeHead(head), 0) >= 0 {
		return fmt.Errorf("neither text nor a capture, an array, a pickle or an archive: it starts with %.8q", head)
	}
	return nil
}
