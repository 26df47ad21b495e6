package main

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/atomicfile"
)

type splitFlags struct {
	writeFlags
	out         string
	valid, test float64
	seed        uint64
}

type splitResult struct {
	// Parts has train, and those of valid and test that were asked for.
	Parts map[string]written `json:"parts"`
	// SharedLoads counts the loads that are in more than one part, because the set repeats them.
	SharedLoads int `json:"shared_loads"`
}

func (a *app) dataSplitCommand() *cobra.Command {
	var flags splitFlags
	cmd := &cobra.Command{
		Use:   "split PATH... --out DIR",
		Short: "Divide a data set into training, validation and test sets",
		Long: `Divide every site's traces in the same proportions, and write DIR/train, DIR/valid and DIR/test.
The result depends on the seed and the traces alone.`,
		Example: "  frugal data split traces --out parts --valid 0 --test 0.2 --seed 1",
		Args:    needPaths(1, "the path of a data set"),
		RunE:    func(cmd *cobra.Command, paths []string) error { return a.split(cmd.Context(), paths, flags) },
	}
	a.addAllReadFlags(cmd)
	addRequiredFlag(cmd, &flags.out, "out", "write the parts into `DIR`")
	cmd.Flags().Float64Var(&flags.valid, "valid", 0.1, "the `SHARE` of the validation set")
	cmd.Flags().Float64Var(&flags.test, "test", 0.1, "the `SHARE` of the test set")
	addSeedFlag(cmd, &flags.seed)
	flags.add(cmd, "cell-text")
	return cmd
}

var partNames = []string{"train", "valid", "test"}

func (f splitFlags) shares() []float64 { return []float64{1 - f.valid - f.test, f.valid, f.test} }

// paths returns where each part goes, or "" if it has no share.
func (f splitFlags) paths(inputs []string) ([]string, error) {
	if !(f.valid >= 0 && f.test >= 0 && f.valid+f.test > 0 && f.valid+f.test < 1) {
		return nil, fmt.Errorf("--valid %v and --test %v must be fractions that sum to more than 0 and less than 1", f.valid, f.test)
	}
	paths := make([]string, len(partNames))
	for i, name := range partNames {
		unused := []string{filepath.Join(f.out, name), filepath.Join(f.out, name+".npz")}
		if f.shares()[i] > 0 {
			if f.target.IsFile() {
				slices.Reverse(unused)
			}
			paths[i], unused = unused[0], unused[1:]
			if err := f.check(paths[i], inputs); err != nil {
				return nil, err
			}
		}
		for _, stale := range unused {
			if _, err := os.Lstat(stale); err == nil {
				return nil, fmt.Errorf("%s is left from another split, and would overlap this one's parts; remove it", stale)
			}
		}
	}
	return paths, nil
}

func (a *app) split(ctx context.Context, inputs []string, flags splitFlags) error {
	flags.target = cmp.Or(flags.target, dataset.TargetCellText)
	paths, err := flags.paths(inputs)
	if err != nil {
		return err
	}
	set, _, err := a.loadSources(ctx, inputs)
	if err != nil {
		return err
	}
	parts, err := set.Split(flags.seed, flags.shares()...)
	if err != nil {
		return err
	}
	result := splitResult{SharedLoads: set.Duplicates()}
	for i, part := range parts {
		if result.SharedLoads -= part.Duplicates(); paths[i] != "" && len(part) == 0 {
			return fmt.Errorf("%d traces of %d sites leave none for --%s; raise its share, or make it 0", len(set), len(set.Sites()), partNames[i])
		}
	}
	// The parts of an npz share their class numbers and their width.
	if flags.options.Sites = set.Sites(); flags.target == dataset.TargetWFlib {
		flags.options.Length = cmp.Or(flags.options.Length, set.Summary().MaxLength)
	}
	if result.Parts, err = flags.writeParts(ctx, inputs, paths, parts); err != nil {
		return err
	}
	var rows, notes table
	for i, name := range partNames {
		part, asked := result.Parts[name]
		if !asked {
			continue
		}
		rows = append(rows, []string{name, fmt.Sprintf("%d traces of %d classes in %s", part.Traces, len(parts[i].Sites()), part.Out)})
		for _, note := range part.Notes {
			if !slices.ContainsFunc(notes, func(row []string) bool { return row[1] == note }) {
				notes = append(notes, []string{"note", note})
			}
		}
	}
	if result.SharedLoads > 0 {
		a.log.Warn("the set repeats loads, and some are in more than one part, which flatters an attack", "loads", result.SharedLoads)
	}
	return a.print(result, append(rows, notes...))
}

// writeParts writes all the parts or none. One split's training set beside another's test set would overlap it.
func (f splitFlags) writeParts(ctx context.Context, inputs, paths []string, parts []dataset.Set) (map[string]written, error) {
	byName := map[string]written{}
	targets := slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return path == "" })
	err := atomicfile.Replace(targets, func(staged []string) error {
		for k, target := range targets {
			i := slices.Index(paths, target)
			part, err := f.write(ctx, staged[k], parts[i])
			if err != nil {
				return err
			}
			part.Out = target
			byName[partNames[i]] = part
		}
		_, err := f.paths(inputs) // files may have arrived meanwhile
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("cannot write the split to %s: %w", f.out, err)
	}
	return byName, nil
}
