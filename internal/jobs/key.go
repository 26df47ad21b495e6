// Package jobs has what long runs of many trainings share: keys, a store of finished results, and the division of cores.
package jobs

import (
	"crypto/sha256"
	"encoding/binary"
	"encoding/json"
	"fmt"
	"math"

	"github.com/frugal-wf/frugal/dataset"
)

// Key names a job by all that its result depends on.
type Key string

// KeyOf returns the kind, and then a hash of the parts as JSON.
func KeyOf(kind string, parts ...any) Key {
	hash := sha256.New()
	encoder := json.NewEncoder(hash)
	for _, part := range parts {
		if err := encoder.Encode(part); err != nil {
			fmt.Fprintf(hash, "%v", part) // a number that is not finite; the job itself refuses it
		}
	}
	return Key(fmt.Sprintf("%s-%x", kind, hash.Sum(nil)[:16]))
}

// Digest covers every name, label and cell, in order.
func Digest(traces dataset.Set) string {
	hash := sha256.New()
	var record []byte
	for _, t := range traces {
		record = fmt.Appendf(record[:0], "%q %q %d %d %d\n", t.Name, t.Site, len(t.Directions), len(t.Times), len(t.Dummy))
		for _, direction := range t.Directions {
			record = append(record, byte(direction))
		}
		for _, seconds := range t.Times {
			record = binary.LittleEndian.AppendUint64(record, math.Float64bits(seconds))
		}
		record, _ = binary.Append(record, binary.LittleEndian, t.Dummy) // fails only for types without a fixed size
		hash.Write(record)
	}
	return fmt.Sprintf("%x", hash.Sum(nil))
}

// Checksum is the SHA-256 of content, in hexadecimal.
func Checksum(content []byte) string { return fmt.Sprintf("%x", sha256.Sum256(content)) }

// CheckNames refuses traces that share a name, since they would share their random draws.
func CheckNames(traces dataset.Set) error {
	taken := make(map[string]bool, len(traces))
	for _, t := range traces {
		if taken[t.Name] {
			return fmt.Errorf("two traces are named %q; each needs a name of its own", t.Name)
		}
		taken[t.Name] = true
	}
	return nil
}
