package report

import (
	"image/color"
	"io"
	"strconv"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/plotter"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"
	"gonum.org/v1/plot/vg/vgsvg"
)

// chart is one vector plot. name is its file's, and never comes from a user.
type chart struct {
	name, caption string
	width, height vg.Length
	build         func(f *figure)
}

// figure is a plot that is being built, with its legend beside it.
type figure struct {
	*plot.Plot
	legend      plot.Legend
	legendWidth vg.Length
	// encode fits a user's text to the file's format.
	encode func(string) string
}

var grey = color.Gray{Y: 0x55}

// style returns the i-th of many distinct looks. The colours are Okabe and Ito's, which the colour-blind can tell
// apart, and the shapes survive printing in grey.
func style(i int) draw.GlyphStyle {
	colours := []color.Color{
		color.RGBA{0x00, 0x72, 0xb2, 0xff}, color.RGBA{0xd5, 0x5e, 0x00, 0xff}, color.RGBA{0x00, 0x9e, 0x73, 0xff},
		color.RGBA{0xcc, 0x79, 0xa7, 0xff}, color.RGBA{0xe6, 0x9f, 0x00, 0xff}, color.RGBA{0x56, 0xb4, 0xe9, 0xff},
	}
	shapes := []draw.GlyphDrawer{draw.BoxGlyph{}, draw.PyramidGlyph{}, draw.CircleGlyph{}}
	if i == 0 { // the control
		return draw.GlyphStyle{Color: color.Black, Radius: 4, Shape: draw.RingGlyph{}}
	}
	return draw.GlyphStyle{Color: colours[(i-1)%len(colours)], Radius: 4, Shape: shapes[(i-1+(i-1)/len(colours))%len(shapes)]}
}

// label returns a user's text, short enough for a plot. A spec is told from its likes by both of its ends.
func (f *figure) label(text string) string {
	const most = 36
	if runes := []rune(text); len(runes) > most {
		text = string(runes[:most/2-2]) + "..." + string(runes[len(runes)-most/2+1:])
	}
	return f.encode(visible(text))
}

func (f *figure) explain(name string, samples ...plot.Thumbnailer) {
	const widerFont = 1.3 // a viewer that lacks an SVG's font takes another
	name = f.label(name)
	f.legend.Add(name, samples...)
	f.legendWidth = max(f.legendWidth, widerFont*f.legend.TextStyle.Width(name)+f.legend.ThumbnailWidth+20)
}

// axes labels both axes. The vertical one runs from 0 to 100 %.
func (f *figure) axes(x, y string) {
	f.X.Label.Text, f.Y.Label.Text, f.Y.Min, f.Y.Max = x, y, 0, 100
	f.Y.Tick.Marker = percentTicks
}

var percentTicks = plot.ConstantTicks{{Value: 0, Label: "0"}, {Value: 20, Label: "20"}, {Value: 40, Label: "40"},
	{Value: 60, Label: "60"}, {Value: 80, Label: "80"}, {Value: 100, Label: "100"}}

func (c chart) draw(canvas vg.CanvasSizer, encode func(string) string) {
	f := &figure{Plot: plot.New(), legend: plot.NewLegend(), encode: encode}
	f.legend.Top, f.legend.Left, f.legend.Padding, f.legend.XOffs = true, true, 3, 12
	f.legend.TextStyle.Font.Size = 11
	f.X.Label.Padding, f.Y.Label.Padding, f.X.Padding, f.Y.Padding = 4, 4, 6, 6
	grid := plotter.NewGrid()
	grid.Vertical.Color, grid.Horizontal.Color = nil, color.Gray{Y: 0xc8}
	f.Add(grid)
	c.build(f)

	const margin = 6
	whole := draw.New(canvas)
	whole.SetColor(color.White)
	whole.Fill(whole.Path())
	whole = draw.Crop(whole, margin, -margin, margin, -margin)
	f.Draw(draw.Crop(whole, 0, -f.legendWidth, 0, 0))
	f.legend.Draw(draw.Crop(whole, whole.Size().X-f.legendWidth, 0, 0, 0))
}

func (c chart) writeSVG(w io.Writer) error {
	canvas := vgsvg.New(c.width, c.height)
	c.draw(canvas, func(text string) string { return text })
	_, err := canvas.WriteTo(w)
	return err
}

func (c chart) writePDF(w io.Writer) error {
	canvas := vgpdf.New(c.width, c.height)
	c.draw(canvas, func(text string) string { // its fonts take one byte to a letter
		if strings.ContainsFunc(text, func(r rune) bool { return r > unicode.MaxASCII }) {
			return strings.Trim(strconv.QuoteToASCII(text), `"`)
		}
		return text
	})
	_, err := canvas.WriteTo(w)
	return err
}
