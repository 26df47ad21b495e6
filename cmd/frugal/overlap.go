package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/frugal-wf/frugal/dataset"
)

// checkSparesInputs refuses an output that --force would destroy the user's data with. A data set may be FILE:PART, or
// lie anywhere below the folder that is given.
func checkSparesInputs(out string, inputs []string) error {
	files := slices.Clone(inputs)
	for _, input := range inputs {
		for i := range input {
			if input[i] == ':' {
				files = append(files, input[:i])
			}
		}
	}
	if err := checkNotAbove(out, files); err != nil {
		return err
	}
	for _, input := range inputs {
		if outIsInside := checkNotAbove(input, []string{out}) != nil; outIsInside && !dataset.HasCellText(input) {
			return fmt.Errorf("the output %s exists inside the input %s, and may be part of it; choose another place", out, input)
		}
	}
	return nil
}

// checkNotAbove refuses an output that is an input, or a folder above one.
func checkNotAbove(out string, inputs []string) error {
	outInfo, err := os.Stat(filepath.Clean(out))
	if err != nil || out == "" {
		return nil // nothing is there to destroy
	}
	for _, input := range inputs {
		path, err := realPath(input)
		if err != nil {
			continue // the reader reports it
		}
		for below := ""; path != below; below, path = path, filepath.Dir(path) {
			if info, err := os.Stat(path); err == nil && os.SameFile(info, outInfo) {
				return fmt.Errorf("the output %s is or contains the input %s; choose another place", out, input)
			}
		}
	}
	return nil
}

func realPath(path string) (string, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(absolute)
}

// samePath reports whether two paths, which need not exist, lead to one place.
func samePath(a, b string) bool { return resolved(a) == resolved(b) }

// resolved follows the links in as much of a path as exists.
func resolved(path string) string {
	if whole, err := realPath(path); err == nil {
		return whole
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(resolved(parent), filepath.Base(path))
	}
	return path
}
