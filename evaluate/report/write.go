package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"

	"github.com/frugal-wf/frugal/evaluate"
	"github.com/frugal-wf/frugal/internal/atomicfile"
)

// Page is the file to open.
const Page = "report.html"

const (
	resultsFile = "results.json"
	plotsFolder = "plots"
)

// file is one of the outputs.
type file struct {
	name  string
	write func(w io.Writer, r *evaluate.Results) error
}

// files starts with the results, which show whose the others are.
var files = []file{
	{resultsFile, writeJSON}, {"summary.csv", writeSummaryCSV}, {"attacks.csv", writeAttacksCSV}, {"sites.csv", writeSitesCSV},
	{"table.tex", writeLaTeX}, {Page, writePage},
}

// Write puts the page, the tables and the plots into dir. If dir has the report of another run, that moves to
// earlier/RUN. Any other file in the way is an error that wraps fs.ErrExist, unless replace is set.
func Write(dir string, results *evaluate.Results, replace bool) error {
	if err := os.MkdirAll(dir, 0o777); err != nil {
		return err
	}
	lock := atomicfile.NewLock(filepath.Join(dir, ".lock")) // shards can finish together
	if err := lock.Lock(); err != nil {
		return fmt.Errorf("locking %s: %w", lock.Path(), err)
	}
	defer lock.Close()
	if err := Check(dir, replace); err != nil {
		return err
	}
	if earlier := runIn(dir).Run; earlier != "" && earlier != results.Run {
		if err := setAside(dir, filepath.Join(dir, "earlier", earlier)); err != nil {
			return err
		}
	}
	outputs := slices.Clone(files)
	for _, c := range chartsOf(results).all() {
		outputs = append(outputs,
			file{filepath.Join(plotsFolder, c.name+".svg"), func(w io.Writer, _ *evaluate.Results) error { return c.writeSVG(w) }},
			file{filepath.Join(plotsFolder, c.name+".pdf"), func(w io.Writer, _ *evaluate.Results) error { return c.writePDF(w) }})
	}
	for _, f := range outputs {
		if err := atomicfile.Write(filepath.Join(dir, f.name), true, func(w io.Writer) error { return f.write(w, results) }); err != nil {
			return err
		}
	}
	return nil
}

// Check returns the error that [Write] would give for dir as it stands, so that a caller can refuse before long work.
func Check(dir string, replace bool) error {
	earlier := runIn(dir)
	if earlier.FormatVersion > evaluate.FormatVersion {
		return fmt.Errorf("%s has format version %d, and this build writes version %d: upgrade frugal, or choose another folder",
			filepath.Join(dir, resultsFile), earlier.FormatVersion, evaluate.FormatVersion)
	}
	replace = replace || earlier.Run != ""
	for _, f := range files {
		if err := atomicfile.Check(filepath.Join(dir, f.name), replace); err != nil {
			return err
		}
	}
	if plots, _ := os.ReadDir(filepath.Join(dir, plotsFolder)); len(plots) > 0 && !replace {
		return fmt.Errorf("cannot write %s: %w", filepath.Join(dir, plotsFolder), fs.ErrExist)
	}
	return nil
}

var runName = regexp.MustCompile(`^run-[0-9a-f]+$`)

// storedRun is what every version's results say of themselves.
type storedRun struct {
	FormatVersion int `json:"format_version"`
	Run           string
}

// runIn describes the run whose results dir holds, if it holds any.
func runIn(dir string) (stored storedRun) {
	content, err := os.ReadFile(filepath.Join(dir, resultsFile))
	if err != nil {
		return storedRun{}
	}
	_ = json.Unmarshal(content, &stored) // a key that does not fit stays empty, and the other is still read
	stored.Run = runName.FindString(stored.Run)
	return stored
}

// setAside moves the results last, so that it can go on after an interruption.
func setAside(dir, to string) error {
	plots, _ := os.ReadDir(filepath.Join(dir, plotsFolder)) // there may be none
	var names []string
	for _, plot := range plots {
		names = append(names, filepath.Join(plotsFolder, plot.Name()))
	}
	for _, f := range slices.Backward(files) {
		names = append(names, f.name)
	}
	if err := os.MkdirAll(filepath.Join(to, plotsFolder), 0o777); err != nil {
		return err
	}
	for _, name := range names {
		if err := os.Rename(filepath.Join(dir, name), filepath.Join(to, name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}

func writeJSON(w io.Writer, r *evaluate.Results) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", "  ")
	return encoder.Encode(r)
}
