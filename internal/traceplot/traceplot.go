// Package traceplot draws one trace. It stands apart from dataset so that reading data links no fonts.
package traceplot

import (
	"errors"
	"fmt"
	"image/color"
	"io"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"

	"github.com/frugal-wf/frugal/dataset"
)

// KindOf returns the kind of image that a file's name asks for.
func KindOf(path string) (string, error) {
	kind := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), "."))
	if !slices.Contains([]string{"svg", "png", "pdf"}, kind) {
		return "", fmt.Errorf("cannot plot to %s: its name must end in .svg, .png or .pdf", path)
	}
	return kind, nil
}

const slots = 200

// profile counts a trace's cells in equal slots of its time or, if that does not pass, of its length.
type profile struct {
	start, width float64
	timed        bool
	// real and all are the counts without and with dummies, outgoing and then incoming.
	real, all [2][]float64
}

// extentOf returns the seconds that a trace takes or, if its time does not pass, its length.
func extentOf(t dataset.Trace) (extent float64, timed bool) {
	if len(t.Times) > 0 && slices.Max(t.Times) > slices.Min(t.Times) {
		return slices.Max(t.Times) - slices.Min(t.Times), true
	}
	return float64(t.Len()), false
}

// profileOf has slots over an extent that is at least the trace's own.
func profileOf(t dataset.Trace, extent float64, timed bool) profile {
	p, used := profile{timed: timed, width: extent / slots}, slots
	if timed {
		p.start = slices.Min(t.Times)
	} else {
		p.width = math.Ceil(p.width)
		used = int(math.Ceil(extent / p.width))
	}
	for side := range p.all {
		p.real[side], p.all[side] = make([]float64, used), make([]float64, used)
	}
	for i, direction := range t.Directions {
		at, side := float64(i), (1-direction)/2
		if p.timed {
			at = t.Times[i] - p.start
		}
		slot := max(min(int(at/p.width), used-1), 0)
		p.all[side][slot] += float64(direction)
		if t.Dummy == nil || !t.Dummy[i] {
			p.real[side][slot] += float64(direction)
		}
	}
	return p
}

// Write draws a trace's outgoing traffic above the axis and its incoming traffic below. unit is "cells" or "packets".
// The axes also fit the others, so that the plots of a set share a scale.
func Write(w io.Writer, kind string, t dataset.Trace, unit dataset.Level, others ...dataset.Trace) error {
	if t.Len() == 0 {
		return errors.New("the trace is empty")
	}
	extent, timed := extentOf(t)
	var alike dataset.Set
	for _, other := range others {
		if otherExtent, otherTimed := extentOf(other); otherTimed == timed {
			extent, alike = max(extent, otherExtent), append(alike, other)
		}
	}
	counts := profileOf(t, extent, timed)
	p := plot.New()
	for _, other := range alike {
		all := profileOf(other, extent, timed).all
		p.Y.Min, p.Y.Max = min(p.Y.Min, slices.Min(all[1])), max(p.Y.Max, slices.Max(all[0]))
	}
	p.Title.Text = fmt.Sprintf("Trace %.60q of site %.60q: %d %s", t.Name, t.Site, t.Len(), unit)
	p.X.Label.Text, p.Y.Label.Text = "position in the trace", fmt.Sprintf("%s in each %.0f (incoming below 0)", unit, counts.width)
	if counts.timed {
		p.X.Label.Text, p.Y.Label.Text = "seconds from the start", fmt.Sprintf("%s per %.3g s (incoming below 0)", unit, counts.width)
	}
	p.Add(plotter.NewGrid())
	// The colours are Okabe and Ito's, which the colour-blind can tell apart.
	if slices.Contains(t.Dummy, true) {
		grey := color.Gray{Y: 0xbb}
		counts.add(p, counts.all[0], grey, "dummies")
		counts.add(p, counts.all[1], grey, "")
	}
	counts.add(p, counts.real[0], color.RGBA{R: 0xd5, G: 0x5e, A: 0xff}, "outgoing")
	counts.add(p, counts.real[1], color.RGBA{G: 0x72, B: 0xb2, A: 0xff}, "incoming")
	// Room for the legend, above the bars.
	p.Legend.Top, p.Y.Max, p.X.Max = true, p.Y.Max+(p.Y.Max-p.Y.Min)/4, p.X.Max*1.02
	image, err := p.WriterTo(24*vg.Centimeter, 10*vg.Centimeter, kind)
	if err != nil {
		return err
	}
	_, err = image.WriteTo(w)
	return err
}

func (p profile) add(to *plot.Plot, counts []float64, fill color.Color, label string) {
	outline := plotter.XYs{{}}
	for i, count := range counts {
		outline = append(outline, plotter.XY{X: float64(i) * p.width, Y: count}, plotter.XY{X: float64(i+1) * p.width, Y: count})
	}
	outline = append(outline, plotter.XY{X: float64(len(counts)) * p.width})
	area := &plotter.Polygon{XYs: []plotter.XYs{outline}, Color: fill}
	area.LineStyle.Color = fill
	if to.Add(area); label != "" {
		to.Legend.Add(label, area)
	}
}
