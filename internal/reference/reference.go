// Package reference gives tests the weights and traces of the scripts in testdata/reference, and their answers.
package reference

import (
	"encoding/json"
	"math"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/nn"
)

// Folder holds the scripts' files, as seen from a test in a top-level package.
const Folder = "../testdata/reference"

// Answers reads one of them.
func Answers[T any](t *testing.T, name string) (answers T) {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(Folder, name))
	require.NoError(t, err)
	require.NoError(t, json.Unmarshal(text, &answers))
	return answers
}

// Fill sets each weight by a formula of its name and shape.
func Fill(t *testing.T, engine cgo.Engine, weights nn.Weights) {
	t.Helper()
	file, err := weights.File(engine, "", nil)
	require.NoError(t, err)
	for name, tensor := range file.Tensors {
		letters := 0
		for _, letter := range []byte(name) {
			letters += int(letter)
		}
		for i := range tensor.Data {
			wave := float64((i*i*31+i*7919+letters*104729)%10007)/10007*2 - 1
			switch {
			case len(tensor.Shape) > 1:
				wave *= math.Sqrt(6 / float64(cgo.Count(tensor.Shape[1:])))
			case strings.HasSuffix(name, "weight"), strings.HasSuffix(name, "running_var"):
				wave = wave/4 + 1
			default:
				wave /= 4
			}
			tensor.Data[i] = float32(wave)
		}
	}
	require.NoError(t, weights.Load(engine, file.Tensors))
}

// Trace returns a trace whose directions are a formula of its number.
func Trace(number, cells int) dataset.Trace {
	directions := make([]dataset.Direction, cells)
	for i := range directions {
		directions[i] = dataset.Incoming
		if (i*i*(number+3)+i/7)%11 < 2 {
			directions[i] = dataset.Outgoing
		}
	}
	return dataset.Trace{Directions: directions}
}

// TimedTrace is Trace with times: bursts, silences and, from 5,000 cells, a load of over 80 s.
func TimedTrace(number, cells int) dataset.Trace {
	trace := Trace(number, cells)
	for i := range cells {
		trace.Times = append(trace.Times, float64(float64(i/3)*0.01)+float64(i/400)*6)
	}
	return trace
}
