package report

import (
	"fmt"
	"io"
	"strings"

	"github.com/frugal-wf/frugal/evaluate"
)

var latexEscapes = strings.NewReplacer(
	`\`, `\textbackslash{}`, `{`, `\{`, `}`, `\}`, `$`, `\$`, `&`, `\&`, `#`, `\#`, `%`, `\%`, `_`, `\_`,
	`^`, `\textasciicircum{}`, `~`, `\textasciitilde{}`, `<`, `\textless{}`, `>`, `\textgreater{}`, `|`, `\textbar{}`,
	`"`, `\texttt{"}`, "`", `\textasciigrave{}`, `--`, `-{}-{}`,
)

// latexText writes what pdfLaTeX has no glyph for as its code point. The braces keep a first [ or * from joining the \\ before it.
func latexText(text string) string {
	var escaped strings.Builder
	for _, r := range latexEscapes.Replace(text) {
		if r >= ' ' && r <= '~' || r >= 'À' && r <= 'ÿ' && !strings.ContainsRune("ÐÞðþ", r) {
			escaped.WriteRune(r)
		} else {
			fmt.Fprintf(&escaped, "[U+%04X]", r)
		}
	}
	return "{" + escaped.String() + "}"
}

const latexHead = `% Needs \usepackage{booktabs}. Accuracy is the best retrained attack's, with its 95 % confidence interval.
\begin{tabular}{lrrrrlrrl}
\toprule
 & Bandwidth & Time & Mean & Retrained & & Bayes & Leak & \\
Defence & (\%) & (\%) & delay (s) & accuracy (\%) & Attack & error (\%) & (bits) & Told \\
\midrule
`

func writeLaTeX(w io.Writer, r *evaluate.Results) error {
	const unknown = "--"
	table, inconclusive := latexHead, ""
	for _, e := range r.Entries() {
		mark := ""
		if e.Grade == evaluate.Inconclusive {
			mark, inconclusive = `$^\dagger$`, `\multicolumn{9}{l}{$^\dagger$ Inconclusive: this accuracy says nothing about the defence.} \\`+"\n"
		}
		ber, bits := leakOf(e)
		table += strings.Join([]string{
			latexText(e.Name), fmt.Sprintf("%.1f", 100*e.BandwidthOverhead), optional(e.TimeOverhead, 100, "%.1f", unknown),
			optional(e.MeanDelaySeconds, 1, "%.2f", unknown), fmt.Sprintf("%.1f%s (%.1f--%.1f)", 100*e.Accuracy, mark, 100*e.Low, 100*e.High),
			latexText(e.BestAttack), optional(ber, 100, "%.1f", unknown), optional(bits, 1, "%.2f", unknown), e.Told,
		}, " & ") + " \\\\\n"
	}
	_, err := io.WriteString(w, table+"\\bottomrule\n"+inconclusive+"\\end{tabular}\n")
	return err
}
