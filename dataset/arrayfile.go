package dataset

import (
	"context"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"

	"github.com/frugal-wf/frugal/internal/filetree"
	"github.com/frugal-wf/frugal/internal/pickle"
)

// Arrays of traces are joined, but not those for training with those that are held out.
var (
	trainingArray = regexp.MustCompile(`(?i)^x_tr(ain(ing)?)?(_|$)|^train(ing)?_data`)
	heldOutArray  = regexp.MustCompile(`(?i)^x_(te(st)?|val(id(ation)?)?)(_|$)|^(test|val(id)?)_data`)
)

// readArrayFile reads a file of named arrays (all of them, or the one with the key), or a lone array and its twin.
func (r *reading) readArrayFile(ctx context.Context, c *filetree.Content, key string, near beside) error {
	members, err := r.listMembers(c, r.Format)
	if err != nil {
		return c.Wrap(err)
	}
	keys := make([]string, len(members))
	places := make(map[string]int, len(members))
	for i, m := range members {
		keys[i], places[m.key] = m.key, i
	}
	if _, found := places[key]; key != "" && !found {
		return fmt.Errorf("%s: has no array %q, only: %s", c.Path, key, someOf(keys))
	}
	if key == "" && slices.ContainsFunc(keys, trainingArray.MatchString) && slices.ContainsFunc(keys, heldOutArray.MatchString) {
		return fmt.Errorf("%s: holds several data sets (%s); give each one to read as FILE:KEY", c.Path, someOf(keys))
	}
	used, pairs := make(map[string]bool), 0
	for _, x := range members {
		twins := labelNames(x.key)
		twin := slices.IndexFunc(twins, func(name string) bool { _, found := places[name]; return found })
		if twin < 0 || key != "" && key != x.key {
			continue
		}
		if err := r.readArrays(ctx, x, members[places[twins[twin]]], ownNames(members, places)); err != nil {
			return err
		}
		used[x.key], used[twins[twin]] = true, true
		r.addOrigin(x.where)
		pairs++
	}
	if pairs > 1 {
		r.note("%d arrays of traces are joined; FILE.npz:KEY reads one of them", pairs)
	}
	switch {
	case pairs > 0:
		for _, other := range keys {
			if !used[other] && key == "" && other != siteNamesKey && other != traceNamesKey {
				r.skip(other, "not one of the arrays of traces and labels that were read")
			}
		}
		return nil
	case r.Format != FormatNPZ && key == "" && isDictOfSites(members):
		r.addOrigin(c.Path)
		return r.readSites(ctx, members)
	case key != "":
		return r.readAlone(ctx, members[places[key]], "")
	case len(members) == 1:
		r.addOrigin(c.Path)
		return r.readWithTwin(ctx, c.File, members[0], near)
	}
	return fmt.Errorf("%s: no traces with labels among the arrays (%s); want X and y, X_NAME and y_NAME, traces and labels, "+
		"data and labels, or feature and label", c.Path, someOf(keys))
}

// readWithTwin reads the traces in x with the labels in the twin of x's file, if its name calls for one.
func (r *reading) readWithTwin(ctx context.Context, f filetree.File, x member, near beside) error {
	twins := labelNames(path.Base(f.Name))
	if len(twins) == 0 {
		return r.readAlone(ctx, x, path.Base(f.Name))
	}
	for _, name := range twins {
		twin, found := near(name)
		if !found {
			continue
		}
		c, err := twin.Open()
		if err != nil {
			return err
		}
		defer c.Close()
		format := formatOf(c)
		if !format.isArray() {
			format = r.Format
		}
		members, err := r.listMembers(c, format)
		if err == nil && len(members) != 1 {
			err = fmt.Errorf("holds %d arrays, want one of labels", len(members))
		}
		if err != nil {
			return c.Wrap(err)
		}
		return r.readArrays(ctx, x, members[0], nameArrays{})
	}
	if unmonitoredFile.MatchString(path.Base(f.Name)) {
		return r.readAlone(ctx, x, path.Base(f.Name))
	}
	return fmt.Errorf("%s: its labels are missing: want %s beside it", f.Path, twins[0])
}

// readArrays adds the traces in x with the labels in y.
func (r *reading) readArrays(ctx context.Context, x, y member, names nameArrays) error {
	rows, err := openTable(ctx, x)
	if err != nil {
		return fmt.Errorf("%s: %w", x.where, err)
	}
	labels, err := readLabels(ctx, y)
	if err != nil {
		return fmt.Errorf("%s: %w", y.where, err)
	}
	if rows.len != len(labels.sites) {
		return fmt.Errorf("%s has %d traces, but %s has %d labels", x.where, rows.len, y.where, len(labels.sites))
	}
	if err := r.checkTabs(labels, y.where); err != nil {
		return err
	}
	traces, err := r.readRows(rows)
	if err != nil {
		return fmt.Errorf("%s: %w", x.where, err)
	}
	for i := range traces {
		traces[i].Site = labels.sites[i]
	}
	if err := names.restore(ctx, traces); err != nil {
		return err
	}
	if i := slices.IndexFunc(traces, func(t Trace) bool { return t.Site == "" && t.Len() > 0 }); i >= 0 {
		return fmt.Errorf("%s: row %d has no label, but its trace has %d cells", y.where, i, traces[i].Len())
	}
	r.addLabelled(traces, x.where)
	return nil
}

func (r *reading) checkTabs(l labels, where string) error {
	if l.tabColumns == 0 {
		return nil
	}
	r.tabColumns = max(r.tabColumns, l.tabColumns)
	return r.unusable(where, "a multi-tab set: its traces are labelled with several sites at once, and every attack and defence here needs one")
}

// addLabelled leaves out the rows without a label, which writers that allocate their arrays first leave at the end.
func (r *reading) addLabelled(traces Set, where string) {
	labelled := slices.DeleteFunc(traces, func(t Trace) bool { return t.Site == "" })
	if blank := len(traces) - len(labelled); blank > 0 {
		r.EmptyRecords += blank
		r.skip(fmt.Sprintf("%d rows of %s", blank, path.Base(where)), "empty records: no cells and no label")
	}
	r.set = join(r.set, labelled)
}

var unmonitoredFile = regexp.MustCompile(`(?i)(un|non)[-_]?mon`)

// readAlone reads an array that has no twin, from the named file: labels, unmonitored traces, or traces without labels.
func (r *reading) readAlone(ctx context.Context, m member, file string) error {
	value, err := m.decode()
	if err != nil {
		return fmt.Errorf("%s: %w", m.where, err)
	}
	labels, err := readLabels(ctx, m)
	if err == nil {
		r.tabColumns = labels.tabColumns
		traces := make(Set, len(labels.sites))
		for i, site := range labels.sites {
			traces[i].Site = site
		}
		r.addLabelled(traces, m.where)
		return r.unusable(m.where, "labels alone, without traces; give the file of traces, whose name has X_ or _data where this has y_ or _labels")
	}
	if !isTable(value) {
		return fmt.Errorf("%s: neither rows of traces nor labels: %w", m.where, err)
	}
	// BigEnough's unmonitored file is a plain list.
	if _, isArray := value.Array(); file != "" && !isArray || unmonitoredFile.MatchString(file) {
		r.note("the traces have no labels, and are read as unmonitored")
		m.key = Unmonitored
		return r.readSites(ctx, []member{m})
	}
	if err := r.unusable(m.where, "traces without labels; name the file X_NAME, and put its labels in y_NAME beside it"); err != nil {
		return err
	}
	m.key = ""
	return r.readSites(ctx, []member{m})
}

// isDictOfSites tells a dict from site to traces from one whose keys say what its arrays are.
func isDictOfSites(members []member) bool {
	return !slices.ContainsFunc(members, func(m member) bool {
		value, _ := m.decode() // a dict's values are decoded already
		return m.key == "" || len(labelNames(m.key)) > 0 || partFolder.MatchString(m.key) || !isTable(value) && !isEmptyList(value)
	})
}

func isEmptyList(value pickle.Value) bool {
	if _, isFilled := value.First(); isFilled {
		return false
	}
	_, isList := value.Items()
	return isList
}

// readSites reads each member as the traces of the site that its key names. Whether the values are times is decided for all.
func (r *reading) readSites(ctx context.Context, members []member) error {
	var tables []table
	var sites []string
	var values int64
	for _, m := range members {
		value, err := m.decode()
		if err != nil {
			return fmt.Errorf("%s: %w", m.where, err)
		}
		groups := []pickle.Value{value}
		if first, ok := value.First(); ok && isTable(first) {
			r.note("each visit has several versions, and each is read as a trace; a split may put a visit on both sides")
			groups, _ = value.Items()
		}
		for _, group := range groups {
			rows, err := newTable(ctx, group, m.maxValues-values)
			if err == nil && max(len(sites)+rows.len, len(tables)) > maxTraces {
				err = errTooManyTraces
			}
			if err != nil {
				return fmt.Errorf("%s: %w", m.where, err)
			}
			values += rows.values
			tables, sites = append(tables, rows), append(sites, slices.Repeat([]string{textLabel(m.key)}, rows.len)...)
		}
	}
	traces, err := r.readRows(joinTables(tables))
	if err != nil {
		return fmt.Errorf("%s: %w", r.Path, err)
	}
	for i := range traces {
		traces[i].Site = sites[i]
	}
	r.set = join(r.set, traces)
	const bigEnoughPages = 950
	if len(members) == bigEnoughPages && r.options.PagesPerSite == 0 {
		r.note("each of the %d keys is a class; if this is BigEnough, they are pages, 10 per site", bigEnoughPages)
	}
	return nil
}

// The arrays with which our own npz files keep what WFlib's layout has no place for.
const (
	siteNamesKey  = "site_names"
	traceNamesKey = "trace_names"
)

// nameArrays are a file's names of its class numbers and of its rows. Either may be missing.
type nameArrays struct{ sites, traces *member }

func ownNames(members []member, places map[string]int) nameArrays {
	find := func(key string) *member {
		if i, found := places[key]; found {
			return &members[i]
		}
		return nil
	}
	return nameArrays{find(siteNamesKey), find(traceNamesKey)}
}

func (n nameArrays) restore(ctx context.Context, traces Set) error {
	if n.sites != nil {
		names, err := readLabels(ctx, *n.sites)
		if err != nil {
			return fmt.Errorf("%s: %w", n.sites.where, err)
		}
		for i, t := range traces {
			if class, err := strconv.Atoi(t.Site); err == nil && (class < 0 || class >= len(names.sites)) {
				return fmt.Errorf("%s: names %d sites, but row %d has the label %d", n.sites.where, len(names.sites), i, class)
			} else if err == nil {
				traces[i].Site = names.sites[class]
			}
		}
	}
	if n.traces != nil {
		names, err := readLabels(ctx, *n.traces)
		if err != nil {
			return fmt.Errorf("%s: %w", n.traces.where, err)
		}
		// Somebody may have selected rows of X and y alone.
		for i := 0; len(names.sites) == len(traces) && i < len(traces); i++ {
			traces[i].Name = names.sites[i]
		}
	}
	return nil
}
