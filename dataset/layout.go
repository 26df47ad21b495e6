package dataset

import (
	"fmt"
	"path"
	"regexp"
	"strings"
)

// layout is the trace files of a set, whose names and folders give the labels that their content does not.
type layout struct {
	// where names the set in messages, and root is the name of its top folder.
	where, root string
	// alone is set for a file that was given by its own path.
	alone bool
	files []*traceFile

	// nested is set if the files lie in several folders.
	nested bool
	// namedIn has the folders with a file whose name gives a monitored site.
	namedIn map[string]bool
	// foldersRule is set if the folders give the sites although the names could.
	foldersRule bool
}

var (
	// crawlName is tor-browser-crawler's batch_site_instance. It renames a visit that met a CAPTCHA.
	crawlName = regexp.MustCompile(`^(captcha_)?[0-9]+_(.+)_[0-9]+$`)
	// pagedName is BigEnough's site-page-instance.
	pagedName         = regexp.MustCompile(`^0{0,3}([0-9]+)-[0-9]{4}-[0-9]{4}$`)
	hostName          = regexp.MustCompile(`^([a-z0-9-]+\.)+[a-z]{2,}$`)
	unmonitoredFolder = regexp.MustCompile(`(?i)^(un|non)[-_]?mon(itored)?$`)
	partFolder        = regexp.MustCompile(`(?i)^(train(ing)?|val(id(ation)?)?|test(ing)?)$`)
)

// label gives every trace its site and, where it can, a name.
func (l *layout) label(format Format) error {
	l.survey(format)
	// Each site must have one home, the folder that holds its name. Two are a training and a test set, or two defences.
	homes := make(map[string]string)
	for _, f := range l.files {
		site, name, home, err := l.place(f, format)
		if err != nil {
			return err
		}
		for i := range f.traces {
			t := &f.traces[i]
			if t.Site == "" {
				t.Site = site
			}
			if len(f.traces) == 1 && format != FormatPanchenko && format != FormatRelayLog {
				t.Name = name
			}
			if other, ok := homes[t.Site]; ok && other != home && home != "" && other != "" {
				return errSeveralSets(l.where, []string{other, home})
			}
			homes[t.Site] = home
		}
	}
	return nil
}

func (l *layout) survey(format Format) {
	l.namedIn = make(map[string]bool)
	siteIn, sites := make(map[string]string), make(map[string]bool)
	onePerFolder := true
	for _, f := range l.files {
		dir := path.Dir(f.Name)
		l.nested = l.nested || dir != path.Dir(l.files[0].Name)
		stem, _ := cutTraceSuffix(path.Base(f.Name))
		if site, numbered := siteOfStem(stem); numbered && site != Unmonitored {
			onePerFolder = onePerFolder && (!l.namedIn[dir] || siteIn[dir] == site)
			l.namedIn[dir], siteIn[dir], sites[site] = true, site, true
		}
	}
	// A word that every folder uses, as in a/visit-1 and b/visit-1, is no site.
	oneWord := len(sites) == 1 && len(siteIn) > 1 && leadingDigits(siteIn[path.Dir(l.files[0].Name)]) == 0
	l.foldersRule = format == FormatAWFCSV || l.nested && onePerFolder && (format == FormatMaybenot || oneWord)
}

// place returns a file's site, its trace's name, and its site's home, or "" if that may be anywhere.
func (l *layout) place(f *traceFile, format Format) (site, name, home string, err error) {
	dir, base := path.Dir(f.Name), path.Base(f.Name)
	folder := path.Base(dir)
	if dir == "." {
		folder = l.root
	}
	stem, suffix := cutTraceSuffix(base)
	if name = stem; format == FormatCellText || format == FormatWFDefProxy {
		name = base
	}
	if len(f.traces) > 0 && f.traces[0].Site != "" {
		return "", name, dir, nil
	}
	site, numbered := siteOfStem(stem)
	for _, visit := range []string{folder, stem} {
		if match := crawlName.FindStringSubmatch(visit); match != nil && format == FormatCapture && (visit == stem || !numbered) {
			if match[1] != "" {
				f.remarks = append(f.remarks, "the crawler marked the visit as a CAPTCHA page; it is read like any other")
			}
			return match[2], visit, "", nil // a long crawl is kept in several folders
		}
	}
	bare := numbered && site == Unmonitored
	byFolder := l.foldersRule
	switch paged := pagedName.FindStringSubmatch(stem); {
	case unmonitoredFolder.MatchString(folder) && (format != FormatCellText || !numbered || bare):
		if !bare {
			name = ""
		}
		return Unmonitored, name, dir, nil
	case paged != nil && format == FormatMaybenot:
		return paged[1], name, dir, nil
	case byFolder:
	case bare:
		byFolder = !l.namedIn[dir] && (format == FormatMaybenot || l.nested && len(l.namedIn) == 0)
	case numbered:
	case strings.EqualFold(suffix, hostSuffix), format != FormatCellText && hostName.MatchString(stem):
		site = stem
	case format == FormatCellText && !l.alone && (!l.nested || len(l.namedIn) > 0):
		return "", "", "", fmt.Errorf("%s: holds cells, but its name gives no site; name it SITE-NUMBER, or move it out of the folder", f.Path)
	default:
		site, byFolder = stem, l.nested
	}
	if !byFolder {
		return site, name, dir, nil
	}
	if l.nested && partFolder.MatchString(folder) {
		return "", "", "", errSeveralSets(l.where, []string{dir, "the folders beside it"})
	}
	site, name = unescapeSite(folder), folder+"/"+stem
	if n, ok := instanceOf(stem); ok {
		name = instanceName(site, n)
	}
	return site, name, path.Dir(dir), nil
}
