package settings

import (
	"math"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

type config struct {
	Share   float64  `json:"share" default:"0.3" range:">0,1" help:"a share"`
	Weight  *float64 `json:"the_weight" default:"2" lean:"0" range:"0,5" help:"a weight"`
	Count   int      `json:"count" range:"1,9" help:"a count"`
	Mode    string   `json:"mode" default:"a" oneof:"a,b" help:"a mode"`
	Ignored int
}

func TestDefaultsFillOnlyWhatIsUnset(t *testing.T) {
	var plain, lean config
	chosen := config{Share: 1, Weight: new(0.0), Mode: "b"}
	require.NoError(t, Resolve(&plain))
	require.NoError(t, ResolveWith(&lean, "lean"))
	require.NoError(t, Resolve(&chosen))
	assert.Equal(t, config{Share: 0.3, Weight: new(2.0), Mode: "a"}, plain)
	assert.Equal(t, config{Share: 0.3, Weight: new(0.0), Mode: "a"}, lean)
	assert.Equal(t, config{Share: 1, Weight: new(0.0), Mode: "b"}, chosen)
	assert.Equal(t, []string{"the-weight 2, not 0"}, Differences(&plain, &lean))
}

func TestBadFieldsAreNamed(t *testing.T) {
	for want, bad := range map[string]config{
		"share: NaN is out of range: it must be above 0 and at most 1": {Share: math.NaN()},
		"the-weight: -1 is out of range: it must be from 0 to 5":       {Weight: new(-1.0)},
		`mode: "c" is not one of a, b`:                                 {Mode: "c"},
	} {
		assert.EqualError(t, Resolve(&bad), want)
	}
}

func TestSetParsesAndChecks(t *testing.T) {
	var c config
	list := Of(&c)
	require.Len(t, list, 4)
	share, weight, count := list[0], list[1], list[2]
	require.ErrorContains(t, share.Set("0"), "above 0")
	require.ErrorContains(t, share.Set("30%"), "not a number")
	require.ErrorContains(t, count.Set("1.5"), "not a whole number")
	require.NoError(t, weight.Set("0"))
	require.NoError(t, count.Set("9"))
	assert.Equal(t, config{Weight: new(0.0), Count: 9}, c)
	assert.Equal(t, []string{"float", "0.3", "0", "int"}, []string{weight.Type(), share.String(), weight.String(), count.Type()})
}
