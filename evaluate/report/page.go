package report

import (
	"bytes"
	_ "embed"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html/template"
	"io"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/evaluate"
	"github.com/frugal-wf/frugal/internal/traceplot"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle template.CSS
)

// image is a plot, and what to say under it.
type image struct {
	Caption string
	Source  template.URL
}

// newImage inlines an SVG as an image, in which a browser runs nothing.
func newImage(caption string, write func(io.Writer) error) (image, error) {
	var svg bytes.Buffer
	err := write(&svg)
	return image{caption, template.URL("data:image/svg+xml;base64," + base64.StdEncoding.EncodeToString(svg.Bytes()))}, err
}

// page is what the template reads.
type page struct {
	*evaluate.Results
	Style template.CSS
	// Given has the control and the defences, and All the variants too.
	Given, All                                            []evaluate.Entry
	Costs, Studies, Curves, Dummies, SiteImages, Examples []image
	AttackNames                                           []string
	SiteRows                                              []siteRow
	SettingsJSON                                          string
}

// siteRow has a site's accuracy under each of page.Given.
type siteRow struct {
	Site   string
	Traces int
	Shares []float64
}

func writePage(w io.Writer, r *evaluate.Results) error {
	p := page{Results: r, Style: pageStyle, All: r.Entries()}
	p.Given = p.All[:1+len(r.Defenses)]
	c := chartsOf(r)
	for images, charts := range map[*[]image][]chart{&p.Costs: c.costs, &p.Studies: c.studies, &p.Curves: c.openWorld, &p.Dummies: c.dummies, &p.SiteImages: c.sites} {
		for _, chart := range charts {
			image, err := newImage(chart.caption, chart.writeSVG)
			if err != nil {
				return err
			}
			*images = append(*images, image)
		}
	}
	var examples dataset.Set
	for _, e := range p.Given {
		examples = append(examples, e.Example)
	}
	for _, e := range p.Given {
		if e.Example.Len() > 0 {
			image, err := newImage(e.Name, func(w io.Writer) error { return traceplot.Write(w, "svg", e.Example, "cells", examples...) })
			if err != nil {
				return err
			}
			p.Examples = append(p.Examples, image)
		}
	}
	for _, a := range r.Control.Attacks {
		p.AttackNames = append(p.AttackNames, a.Name)
	}
	p.SiteRows = siteRows(p.Given)
	settings, err := json.MarshalIndent(r.Settings, "", "  ")
	if err != nil {
		return err
	}
	p.SettingsJSON = string(settings)

	parsed, err := template.New(Page).Funcs(pageFuncs).Parse(pageSource)
	if err != nil {
		return err
	}
	return parsed.Execute(w, p)
}

// siteRows relies on every entry's having been tested on the same traces.
func siteRows(given []evaluate.Entry) (rows []siteRow) {
	for i, site := range given[0].Sites {
		row := siteRow{Site: site.Site, Traces: site.Traces}
		for _, e := range given {
			row.Shares = append(row.Shares, float64(e.Sites[i].Correct)/float64(e.Sites[i].Traces))
		}
		rows = append(rows, row)
	}
	return rows
}

const unknownOnPage = "–"

var pageFuncs = template.FuncMap{
	"text":     visible,
	"shell":    shellLine,
	"percent":  evaluate.Percent,
	"points":   func(share float64) string { return fmt.Sprintf("%.1f", 100*share) },
	"minus":    func(a, b float64) float64 { return a - b },
	"overhead": func(share *float64) string { return optional(share, 100, "%.1f", unknownOnPage) },
	"seconds":  func(seconds *float64) string { return optional(seconds, 1, "%.2f", unknownOnPage) },
	"heat":     func(share float64) int { return min(int(5*share), 4) },
	"grade":    func(g evaluate.Grade) string { return strings.ReplaceAll(string(g), "-", " ") },
	"attack": func(e evaluate.Entry, name string) *evaluate.AttackResult {
		if i := slices.IndexFunc(e.Attacks, func(a evaluate.AttackResult) bool { return a.Name == name }); i >= 0 {
			return &e.Attacks[i]
		}
		return nil
	},
}
