package dataset

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
)

// traceStem is Wang's naming: site-instance, or a bare number for an unmonitored load.
// TrafficSliver appends the path that it observed.
var traceStem = regexp.MustCompile(`^(?:(.+)-)?[0-9]+(?:_split_[0-9]+|_join)?$`)

// hostSuffix marks a file that is named after its site alone.
const hostSuffix = ".wfcells"

func cutCellSuffix(name string) (stem, suffix string) {
	switch suffix := filepath.Ext(name); strings.ToLower(suffix) {
	case ".cell", ".txt", ".csv", ".tsv", hostSuffix:
		return strings.TrimSuffix(name, suffix), suffix
	}
	return name, ""
}

// siteOfFile returns the label that a cell text file's name gives, if it gives one.
func siteOfFile(name string) (site string, ok bool) {
	if hidden(name) || strings.ContainsFunc(name, unsafeInName) {
		return "", false
	}
	stem, suffix := cutCellSuffix(name)
	match := traceStem.FindStringSubmatch(stem)
	switch {
	case match == nil:
		return stem, suffix == hostSuffix
	case match[1] == "":
		return Unmonitored, true
	}
	if site, err := url.PathUnescape(match[1]); err == nil {
		return site, true
	}
	return match[1], true // a percent sign that we did not write
}

// unsafeInName reports the characters that could lead out of a folder, or that a terminal would act on.
func unsafeInName(r rune) bool { return r == '/' || r == '\\' || r < ' ' }

// instanceName is the name of a site's nth trace where the source gives none.
// It is a file name on every system, and siteOfFile gets the site back from it.
func instanceName(site string, n int) string {
	if site == Unmonitored {
		return strconv.Itoa(n)
	}
	var name strings.Builder
	for i, b := range []byte(site) {
		if unsafeInName(rune(b)) || strings.IndexByte(`%:*?"<>|`, b) >= 0 || i == 0 && b == '.' {
			fmt.Fprintf(&name, "%%%02X", b)
		} else {
			name.WriteByte(b)
		}
	}
	return name.String() + "-" + strconv.Itoa(n)
}

// assignNames gives the lowest free instance of its site to each trace that has no name, or that of an earlier trace.
func assignNames(set Set) {
	taken := map[string]bool{"": true}
	var unnamed []int
	for i, t := range set {
		if taken[t.Name] {
			unnamed = append(unnamed, i)
		}
		taken[t.Name] = true
	}
	next := make(map[string]int)
	for _, i := range unnamed {
		t := &set[i]
		for taken[t.Name] {
			t.Name = instanceName(t.Site, next[t.Site])
			next[t.Site]++
		}
		taken[t.Name] = true
	}
}

// labelNames returns the names under which the labels for a file or an array of traces may be found.
func labelNames(name string) []string {
	var names []string
	stem := strings.TrimSuffix(name, filepath.Ext(name))
	for _, twin := range wholeTwins[stem] {
		names = append(names, twin+name[len(stem):])
	}
	for _, twin := range partTwins {
		for i := range len(name) {
			if rest, found := strings.CutPrefix(name[i:], twin.traces); found {
				names = append(names, name[:i]+twin.labels+rest)
			}
		}
	}
	return names
}

var (
	labelFile = regexp.MustCompile(`(^|_)[yY]_|_labels`)

	wholeTwins = map[string][]string{
		"X":       {"y", "Y"}, // WFlib
		"x":       {"y"},
		"traces":  {"labels"}, // DeepSE-WF
		"data":    {"labels"}, // AWF
		"feature": {"label"},  // Gong's DF input
	}
	partTwins = []struct{ traces, labels string }{{"X_", "y_"}, {"X_", "Y_"}, {"_data", "_labels"}}
)
