package libtorch

import (
	"runtime/debug"
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestTheSetupCommandNamesTheImportedVersion(t *testing.T) {
	imported := &debug.Module{Path: "github.com/frugal-wf/frugal", Version: "v1.2.3"}
	dependencies := []*debug.Module{{Path: "gonum.org/v1/gonum", Version: "v0.18.0"}, imported}
	assert.Equal(t, "go run github.com/frugal-wf/frugal/cmd/frugal@v1.2.3 setup", setupCommand(dependencies))
	imported.Replace = &debug.Module{Path: "../frugal"}
	assert.Equal(t, "go run -mod=mod github.com/frugal-wf/frugal/cmd/frugal setup", setupCommand(dependencies))
}
