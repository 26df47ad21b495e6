package defensetest_test

import (
	"context"
	"errors"
	"fmt"
	"log"

	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/defenses/defensetest"
)

// The random control takes its budget from the length of the whole trace. Its live twin does not.
func Example() {
	for _, spec := range []string{"random", "random-live"} {
		defense, err := defenses.Builtin().Open(spec)
		if err != nil {
			log.Fatal(err)
		}
		err = defensetest.Check(context.Background(), defense, defensetest.Config{})
		fmt.Printf("%s: passes %v, peeks %v\n", spec, err == nil, errors.Is(err, defensetest.ErrPeeks))
	}
	// Output:
	// random: passes false, peeks true
	// random-live: passes true, peeks false
}
