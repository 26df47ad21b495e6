package dataset

import (
	"fmt"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/frugal-wf/frugal/internal/filetree"
)

var (
	// traceStem is Wang's naming: site-instance, or a bare number for an unmonitored load.
	// TrafficSliver appends the path that it observed.
	traceStem = regexp.MustCompile(`^(?:(.+)-)?([0-9]+)(?:_split_[0-9]+|_join)?$`)
	// underscoreStem is site_instance. A site that ends like an instance would be a copy's number: 12-7_1.
	underscoreStem = regexp.MustCompile(`^([0-9]+|.*[^0-9_-][0-9]*)_[0-9]+$`)
)

// hostSuffix marks a file that is named after its site alone.
const hostSuffix = ".wfcells"

var (
	cellSuffixes = []string{"", ".cell", ".txt", ".csv", ".tsv", hostSuffix}
	// tellingSuffixes are used for nothing but traces.
	tellingSuffixes = []string{".cell", hostSuffix, ".trace", ".pcap", ".pcapng", ".cap"}
	traceSuffixes   = slices.Concat(cellSuffixes, tellingSuffixes, []string{".log", ".json", ".dump"})
)

// cutTraceSuffix leaves an unknown suffix on the stem, since it may be the end of a host's name.
func cutTraceSuffix(name string) (stem, suffix string) {
	if suffix := filepath.Ext(name); slices.Contains(traceSuffixes, strings.ToLower(suffix)) {
		return strings.TrimSuffix(name, suffix), suffix
	}
	return name, ""
}

// siteOfFile returns the label that a cell text file's name gives, if it gives one.
func siteOfFile(name string) (site string, ok bool) {
	stem, suffix := cutTraceSuffix(name)
	if filetree.Hidden(name) || strings.ContainsFunc(name, unsafeInName) || !slices.Contains(cellSuffixes, strings.ToLower(suffix)) {
		return "", false
	}
	if site, numbered := siteOfStem(stem); numbered {
		return site, true
	}
	return stem, suffix == hostSuffix
}

// siteOfStem returns the label in a name that ends with the number of an instance.
func siteOfStem(stem string) (site string, numbered bool) {
	match := traceStem.FindStringSubmatch(stem)
	if match == nil {
		match = underscoreStem.FindStringSubmatch(stem)
	}
	switch {
	case match == nil:
		return "", false
	case match[1] == "":
		return Unmonitored, true
	}
	return unescapeSite(match[1]), true
}

func instanceOf(stem string) (int, bool) {
	match := traceStem.FindStringSubmatch(stem)
	if match == nil {
		return 0, false
	}
	n, err := strconv.Atoi(match[2])
	return n, err == nil
}

func unescapeSite(name string) string {
	if site, err := url.PathUnescape(name); err == nil {
		return site
	}
	return name // a percent sign that we did not write
}

// unsafeInName reports the characters that could lead out of a folder, or that a terminal would act on.
func unsafeInName(r rune) bool { return r == '/' || r == '\\' || r < ' ' }

// instanceName is the name of a site's nth trace where the source gives none.
// It is a file name on every system, and siteOfFile gets the site back from it.
func instanceName(site string, n int) string {
	if site == Unmonitored {
		return strconv.Itoa(n)
	}
	return escapeSite(site) + "-" + strconv.Itoa(n)
}

// escapeSite percent-encodes what is unsafe in a file name.
func escapeSite(site string) string {
	var name strings.Builder
	for i, b := range []byte(site) {
		if unsafeInName(rune(b)) || strings.IndexByte(`%:*?"<>|`, b) >= 0 || i == 0 && b == '.' {
			fmt.Fprintf(&name, "%%%02X", b)
		} else {
			name.WriteByte(b)
		}
	}
	return name.String()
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
			// A small x ends too many words to count inside one.
			if rest, found := strings.CutPrefix(name[i:], twin.traces); found && (twin.traces != "x_" || i == 0) {
				names = append(names, name[:i]+twin.labels+rest)
			}
		}
	}
	return names
}

var (
	labelFile = regexp.MustCompile(`(^|_)[yY][_.]|(^|_)labels?[_.]|(?i:ind(ex|ices))`)

	wholeTwins = map[string][]string{
		"X":       {"y", "Y"}, // WFlib
		"x":       {"y"},
		"traces":  {"labels"}, // DeepSE-WF
		"data":    {"labels"}, // AWF
		"feature": {"label"},  // Gong's DF input
		"arr_0":   {"arr_1"},  // numpy.savez without names
	}
	partTwins = []struct{ traces, labels string }{{"X_", "y_"}, {"X_", "Y_"}, {"x_", "y_"}, {"_data", "_labels"}}
)
