package online

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/numeric"
)

// The kinds of model file, which are also the defences' names.
const (
	FrugalKind  = "frugal-online"
	PaletteKind = "palette"
	SurakavKind = "surakav"
	DuplexKind  = "duplex"
)

type tensors = map[string]modelfile.Tensor

func save(path string, replace bool, config any, file modelfile.File) (err error) {
	if file.Config, err = json.Marshal(config); err != nil {
		return err
	}
	return modelfile.Write(path, replace, file)
}

// load reads a file of the kind, and has build make a defence of it and its decoded configuration.
func load[C, D any](path, kind string, build func(C, modelfile.File) (*D, error)) (*D, error) {
	file, err := modelfile.Read(path, kind)
	if err != nil {
		return nil, err
	}
	return unpack(path, file, build)
}

func unpack[C, D any](path string, file modelfile.File, build func(C, modelfile.File) (*D, error)) (defense *D, err error) {
	var config C
	if err = json.Unmarshal(file.Config, &config); err == nil {
		defense, err = build(config, file)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: not a valid %s model: %w", path, file.Kind, err)
	}
	return defense, nil
}

// anySize, in a shape, stands for any size above 0.
const anySize = -1

// values returns the named tensor's elements, if it has the shape and they are all valid.
func values(file modelfile.File, name string, valid func(float64) bool, shape ...int) ([]float64, error) {
	tensor, found := file.Tensors[name]
	if !found {
		return nil, fmt.Errorf("tensor %q is missing", name)
	}
	if !slices.EqualFunc(tensor.Shape, shape, func(got, want int) bool { return got == want || want == anySize && got > 0 }) {
		return nil, fmt.Errorf("tensor %q has the wrong shape, %v", name, tensor.Shape)
	}
	data := numeric.Convert[float64](tensor.Data)
	for _, value := range data {
		if !valid(value) {
			return nil, fmt.Errorf("tensor %q holds the impossible value %v", name, value)
		}
	}
	return data, nil
}

func within(least, most float64) func(float64) bool {
	return func(x float64) bool { return x >= least && x <= most }
}

func wholeWithin(least, most float64) func(float64) bool {
	return func(x float64) bool { return x >= least && x <= most && x == math.Trunc(x) }
}

// Save writes the profiles and the settings to one file, atomically. Unless replace is set, an existing file is an error.
func (f *Frugal) Save(path string, replace bool) error {
	sites := f.Sites()
	var profiles []*profile
	width := f.pooled.width()
	for _, site := range sites {
		profiles, width = append(profiles, f.bySite[site]), max(width, f.bySite[site].width())
	}
	profiles = append(profiles, f.pooled)

	counts, meanCells := make([]float32, len(profiles)*width), make([]float32, len(profiles))
	for row, p := range profiles {
		meanCells[row] = p.meanCells
		for i, slot := range p.slots {
			counts[row*width+slot] = float32(p.counts[i])
		}
	}
	return save(path, replace, f.config, modelfile.File{Kind: FrugalKind, Labels: sites, Tensors: tensors{
		"counts":     {Shape: []int{len(profiles), width}, Data: counts},
		"mean_cells": {Shape: []int{len(profiles)}, Data: meanCells},
	}})
}

// LoadFrugal reads what [Frugal.Save] wrote.
func LoadFrugal(path string) (*Frugal, error) {
	return load(path, FrugalKind, func(config FrugalConfig, file modelfile.File) (*Frugal, error) {
		const mostCells, mostDummies = 1e7, 1e15
		rows := len(file.Labels) + 1
		counts, countsErr := values(file, "counts", wholeWithin(0, mostDummies), rows, anySize)
		meanCells, meansErr := values(file, "mean_cells", within(0, mostCells), rows)
		if err := errors.Join(countsErr, meansErr); err != nil {
			return nil, err
		}
		f, width := &Frugal{bySite: map[string]*profile{}}, len(counts)/rows
		for row := range rows {
			switch p := newProfile(counts[row*width:][:width], meanCells[row]); {
			case p == nil:
				return nil, fmt.Errorf("profile %d has no dummies", row)
			case row < len(file.Labels):
				f.bySite[file.Labels[row]] = p
			default:
				f.pooled = p
			}
		}
		return f.With(config)
	})
}

type paletteFileConfig struct {
	PaletteTraining
	PaletteConfig
}

func (p *Palette) sites() []string { return slices.Sorted(maps.Keys(p.setOf)) }

// Save writes the sets, their patterns and the settings to one file, atomically. Unless replace is set, an existing
// file is an error.
func (p *Palette) Save(path string, replace bool) error {
	var sets, cells, activity []float64
	sites := p.sites()
	for _, site := range sites {
		sets = append(sets, float64(p.setOf[site]))
	}
	for _, pattern := range p.patterns {
		cells, activity = append(cells, pattern.cells...), append(activity, pattern.activity...)
	}
	shape := []int{len(p.patterns), 2, paletteSlots}
	return save(path, replace, paletteFileConfig{p.training, p.config}, modelfile.File{Kind: PaletteKind, Labels: sites, Tensors: tensors{
		"set":      {Shape: []int{len(sites)}, Data: numeric.Convert[float32](sets)},
		"cells":    {Shape: shape, Data: numeric.Convert[float32](cells)},
		"activity": {Shape: shape, Data: numeric.Convert[float32](activity)},
	}})
}

// LoadPalette reads what [Palette.Save] wrote.
func LoadPalette(path string) (*Palette, error) {
	return load(path, PaletteKind, func(config paletteFileConfig, file modelfile.File) (*Palette, error) {
		cells, err := values(file, "cells", wholeWithin(1, MaxBurstCells), anySize, 2, paletteSlots)
		if err != nil {
			return nil, err
		}
		const size = 2 * paletteSlots
		count := len(cells) / size
		activity, activityErr := values(file, "activity", within(0, math.MaxFloat32), count, 2, paletteSlots)
		sets, setsErr := values(file, "set", wholeWithin(0, float64(count-1)), len(file.Labels))
		if err := errors.Join(activityErr, setsErr); err != nil {
			return nil, err
		}
		p := &Palette{training: config.PaletteTraining, setOf: map[string]int{}}
		for i, site := range file.Labels {
			p.setOf[site] = int(sets[i])
		}
		for i := range count {
			p.patterns = append(p.patterns, pattern{cells[i*size:][:size], activity[i*size:][:size]})
		}
		return p.With(config.PaletteConfig)
	})
}

type surakavFileConfig struct {
	SurakavConfig
	Generator    Generator `json:"generator"`
	GapBandwidth float64   `json:"gap_bandwidth"`
}

// Save writes the generator, the gaps and the settings to one file, atomically. Unless replace is set, an existing file
// is an error.
func (s *Surakav) Save(path string, replace bool) error {
	stored := tensors{"log10_gaps": {Shape: []int{len(s.gaps.points)}, Data: s.gaps.points}}
	storeLayers(stored, "", s.generator.Layers)
	return save(path, replace, surakavFileConfig{s.config, s.generator, s.gaps.bandwidth}, modelfile.File{Kind: SurakavKind, Tensors: stored})
}

// LoadSurakav reads what [Surakav.Save] wrote.
func LoadSurakav(path string) (*Surakav, error) {
	return load(path, SurakavKind, func(config surakavFileConfig, file modelfile.File) (*Surakav, error) {
		const mostDecades = 1000
		points, err := values(file, "log10_gaps", within(-mostDecades, mostDecades), anySize)
		if err != nil {
			return nil, err
		}
		s := &Surakav{generator: config.Generator, gaps: gapDensity{numeric.Convert[float32](points), config.GapBandwidth}}
		s.generator.Layers = storedLayers(file.Tensors, "")
		if err := s.generator.check(); err != nil {
			return nil, err
		}
		return s.With(config.SurakavConfig)
	})
}
