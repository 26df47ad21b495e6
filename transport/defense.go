package transport

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/frugal-wf/frugal/defenses"
)

// Defense is a live defence, and the text by which two ends tell that they run the same one.
type Defense struct {
	defenses.Live
	// ID must differ between defences that behave differently. It is sent to the other end, encrypted.
	ID string
}

// Open returns the defence that spec describes. Its ID is the spec with its settings sorted, and with a digest of the
// content in place of the path of any model file. Weights that are built into the program add a digest too.
func Open(catalogue defenses.Catalogue, spec string) (Defense, error) {
	opened, err := catalogue.Open(spec)
	if err != nil {
		return Defense{}, err
	}
	live, err := defenses.AsLive(opened)
	if err != nil {
		return Defense{}, err
	}
	name, list, _ := strings.Cut(spec, ":")
	if !slices.Contains(catalogue.Names(), name) {
		return identify(live, live.Name(), map[string]string{modelKey: spec})
	}
	settings, err := defenses.ParseSettings(list)
	if err != nil {
		return Defense{}, err
	}
	return identify(live, name, settings)
}

// modelKey is the setting that names a trained defence's file.
const modelKey = "model"

func identify(live defenses.Live, name string, settings map[string]string) (Defense, error) {
	var pairs []string
	for key, value := range settings {
		if key == modelKey {
			content, err := os.ReadFile(value)
			if err != nil {
				return Defense{}, err
			}
			value = fmt.Sprintf("sha256-%.16x", sha256.Sum256(content))
		}
		pairs = append(pairs, key+"="+value)
	}
	if builtIn, ok := live.(interface{ Digest() [sha256.Size]byte }); ok && settings[modelKey] == "" {
		pairs = append(pairs, fmt.Sprintf("weights=sha256-%.16x", builtIn.Digest()))
	}
	slices.Sort(pairs)
	d := Defense{live, strings.TrimSuffix(name+":"+strings.Join(pairs, ","), ":")}
	return d, d.check()
}

func (d Defense) check() error {
	switch {
	case d.Live == nil || d.ID == "":
		return errors.New("a connection needs a defence with an ID, such as transport.Open returns")
	case len(d.ID) > maxID:
		return fmt.Errorf("the defence's name and settings take %d bytes, and the limit is %d", len(d.ID), maxID)
	}
	return nil
}
