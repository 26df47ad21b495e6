package main

import (
	"fmt"
	"os"
	"path/filepath"
)

// checkSparesInputs refuses an output that is an input, or a folder above one: --force would destroy the user's data.
func checkSparesInputs(out string, inputs []string) error {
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
