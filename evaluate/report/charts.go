package report

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/frugal-wf/frugal/evaluate"
)

const (
	wide, narrow = 24 * vg.Centimeter, 12 * vg.Centimeter
	tall, short  = 10 * vg.Centimeter, 6 * vg.Centimeter

	accuracyLabel = "Best retrained accuracy (%)"
	overheadKey   = "overhead"

	// longDelaySeconds on a linear axis would crowd the usable defences into its first tenth.
	longDelaySeconds = 20
)

// charts has the plots of each section of the page.
type charts struct{ costs, studies, openWorld, dummies, sites []chart }

func (c charts) all() []chart {
	return slices.Concat(c.costs, c.studies, c.openWorld, c.dummies, c.sites)
}

func chartsOf(r *evaluate.Results) (c charts) {
	given := append([]evaluate.Entry{r.Control}, r.Defenses...)
	height := max(tall, vg.Length(len(given)+2)*17) // room for the legend
	add := func(to *[]chart, name, caption string, build func(*figure)) {
		*to = append(*to, chart{name, caption, wide, height, build})
	}
	add(&c.costs, "accuracy-bandwidth", "Accuracy against bandwidth. Lower and further left is better; bars are 95 % intervals.", func(f *figure) {
		againstCost(f, r, given, "Bandwidth overhead (%)", func(e evaluate.Entry) *float64 { return new(100 * e.BandwidthOverhead) })
	})
	if slices.ContainsFunc(r.Entries(), func(e evaluate.Entry) bool { return e.MeanDelaySeconds != nil && *e.MeanDelaySeconds > 0 }) {
		add(&c.costs, "accuracy-delay", "Accuracy against how long a real cell waits.", func(f *figure) {
			againstCost(f, r, given, "Mean delay (s)", func(e evaluate.Entry) *float64 { return e.MeanDelaySeconds })
			if f.X.Max > longDelaySeconds {
				f.X.Scale, f.X.Tick.Marker = logPastOne{}, logPastOne{}
			}
		})
	}
	for i, sweep := range r.Settings.Sweeps {
		if sweep.Key != overheadKey {
			add(&c.studies, fmt.Sprint("sweep-", i+1), "Accuracy against "+sweep.Key+".", func(f *figure) { againstSetting(f, r, given, sweep.Key) })
		}
	}
	if r.Control.OpenWorld != nil {
		add(&c.openWorld, "precision-recall", "Precision against recall, as the attacker asks for more confidence.", func(f *figure) { precisionRecall(f, given) })
	}
	for i, e := range r.Defenses {
		if e.Dummies != nil {
			c.dummies = append(c.dummies, chart{fmt.Sprint("dummies-", i+1), e.Name, narrow, short, func(f *figure) { dummies(f, *e.Dummies) }})
		}
	}
	add(&c.sites, "sites", "Each defence's sites, from the most exposed to the best hidden.", func(f *figure) { bySite(f, given) })
	return c
}

// intervals are points with error bars.
type intervals struct {
	plotter.XYs
	plotter.YErrors
}

func (p *intervals) add(x float64, s evaluate.Score) {
	p.XYs = append(p.XYs, plotter.XY{X: x, Y: 100 * s.Accuracy})
	p.YErrors = append(p.YErrors, struct{ Low, High float64 }{100 * (s.Accuracy - s.Low), 100 * (s.High - s.Accuracy)})
}

func line(points plotter.XYs, look draw.GlyphStyle) *plotter.Line {
	return &plotter.Line{XYs: points, LineStyle: draw.LineStyle{Color: look.Color, Width: 1.3}}
}

// series draws scores, joined by a line if they are in order.
func (f *figure) series(name string, p intervals, look draw.GlyphStyle, joined bool) {
	if len(p.XYs) == 0 {
		return
	}
	if joined {
		f.Add(line(p.XYs, look))
	}
	marks := &plotter.Scatter{XYs: p.XYs, GlyphStyle: look}
	f.Add(&plotter.YErrorBars{XYs: p.XYs, YErrors: p.YErrors, LineStyle: draw.LineStyle{Color: look.Color, Width: 0.7}, CapWidth: 5}, marks)
	f.explain(name, marks)
}

func (f *figure) chance(r *evaluate.Results) {
	level := plotter.NewFunction(func(float64) float64 { return 100 * r.Chance })
	level.Color, level.Dashes, level.Samples = grey, []vg.Length{4, 3}, 2
	f.Add(level)
	f.explain("guessing", level)
}

// variantsOf returns the runs of a given defence in the sweep over key.
func variantsOf(r *evaluate.Results, given evaluate.Entry, key string) []evaluate.Entry {
	return slices.DeleteFunc(slices.Clone(r.Variants), func(e evaluate.Entry) bool { return e.Sweep.Of != given.Name || e.Sweep.Key != key })
}

// inconclusive entries stay out of the plots, where they would pass for strong defences.
func inconclusive(e evaluate.Entry) bool { return e.Grade == evaluate.Inconclusive }

func againstCost(f *figure, r *evaluate.Results, given []evaluate.Entry, label string, cost func(evaluate.Entry) *float64) {
	f.axes(label, accuracyLabel)
	for i, e := range given {
		runs := slices.DeleteFunc(append(variantsOf(r, e, overheadKey), e), func(e evaluate.Entry) bool { return cost(e) == nil || inconclusive(e) })
		slices.SortStableFunc(runs, func(a, b evaluate.Entry) int { return cmp.Compare(a.BandwidthOverhead, b.BandwidthOverhead) })
		var points intervals
		for _, run := range runs {
			points.add(*cost(run), run.Score)
		}
		f.series(e.Name, points, style(i), true)
	}
	f.X.Min, f.X.Max = min(f.X.Min, 0), max(1.05*f.X.Max, 0.01)
	f.chance(r)
}

// logPastOne is an axis that is about linear from 0 to 1, and logarithmic beyond.
type logPastOne struct{}

func (logPastOne) Normalize(low, high, x float64) float64 {
	return plot.LinearScale{}.Normalize(math.Asinh(low), math.Asinh(high), math.Asinh(x))
}

func (logPastOne) Ticks(_, high float64) []plot.Tick {
	ticks := []plot.Tick{{Label: "0"}}
	for power := 1.0; power <= high; power *= 10 {
		for _, value := range []float64{power, 3 * power} {
			ticks = append(ticks, plot.Tick{Value: value, Label: fmt.Sprint(value)})
		}
	}
	return ticks
}

func againstSetting(f *figure, r *evaluate.Results, given []evaluate.Entry, key string) {
	f.axes(f.label(key), accuracyLabel)
	var values []string
	var ticks plot.ConstantTicks
	for i, e := range given {
		var points intervals
		for _, run := range variantsOf(r, e, key) {
			if !slices.Contains(values, run.Sweep.Value) {
				ticks, values = append(ticks, plot.Tick{Value: float64(len(values)), Label: f.label(run.Sweep.Value)}), append(values, run.Sweep.Value)
			}
			if !inconclusive(run) {
				points.add(float64(slices.Index(values, run.Sweep.Value)), run.Score)
			}
		}
		f.series(e.Name, points, style(i), false)
	}
	f.X.Tick.Marker, f.X.Min, f.X.Max = ticks, -0.5, float64(len(values))-0.5
	f.chance(r)
}

// curve draws a line with small marks.
func (f *figure) curve(name string, points plotter.XYs, look draw.GlyphStyle) {
	if len(points) > 0 {
		look.Radius = 2
		path, marks := line(points, look), &plotter.Scatter{XYs: points, GlyphStyle: look}
		f.Add(path, marks)
		f.explain(name, path, marks)
	}
}

func precisionRecall(f *figure, given []evaluate.Entry) {
	f.axes("Recall (%)", "Precision (%)")
	f.X.Min, f.X.Max, f.X.Tick.Marker = 0, 100, percentTicks
	for i, e := range given {
		var points plotter.XYs
		for _, p := range e.OpenWorld {
			if p.TPR > 0 && !inconclusive(e) {
				points = append(points, plotter.XY{X: 100 * p.TPR, Y: 100 * p.Precision})
			}
		}
		f.curve(e.Name, points, style(i))
	}
}

func bySite(f *figure, given []evaluate.Entry) {
	f.axes("Sites, in order of accuracy", accuracyLabel)
	for i, e := range given {
		var shares []float64
		for _, s := range e.Sites {
			shares = append(shares, 100*float64(s.Correct)/float64(s.Traces))
		}
		slices.Sort(shares)
		var points plotter.XYs
		for _, share := range slices.Backward(shares) {
			points = append(points, plotter.XY{X: float64(len(points) + 1), Y: share})
		}
		if !inconclusive(e) {
			f.curve(e.Name, points, style(i))
		}
	}
}

// dummies draws outgoing ones above the axis and incoming ones below, as the plots of traces do.
func dummies(f *figure, p evaluate.Placement) {
	f.X.Label.Text, f.Y.Label.Text = "Real cells sent so far (%)", "Share of dummies (%)"
	after := len(p.Outgoing) - 1
	width := 100 / float64(after)
	for side, shares := range [][]float64{p.Outgoing, p.Incoming} {
		bars := &plotter.Polygon{Color: style(2 - side).Color}
		for part, share := range shares {
			left, height := float64(part)*width, 100*share*float64(1-2*side)
			if part == after {
				left += 2 * width
			}
			right := left + 0.85*width
			bars.XYs = append(bars.XYs, plotter.XYs{{X: left}, {X: left, Y: height}, {X: right, Y: height}, {X: right}})
		}
		f.Add(bars)
	}
	f.X.Tick.Marker = append(slices.Clone(percentTicks), plot.Tick{Value: 100 + 2.4*width, Label: "after"})
	f.Y.Tick.Marker = plot.TickerFunc(func(low, high float64) []plot.Tick {
		ticks := plot.DefaultTicks{}.Ticks(low, high)
		for i := range ticks {
			ticks[i].Label = strings.TrimPrefix(ticks[i].Label, "-")
		}
		return ticks
	})
}
