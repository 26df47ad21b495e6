package defenses

import (
	"math/rand/v2"

	"gonum.org/v1/gonum/stat/distuv"
)

// liveRandom is [Random] without knowledge of the load's length: it follows each real cell, of either direction, with
// a Poisson number of outgoing dummies. It meets its overhead only on average.
func liveRandom(overhead float64) Defense {
	client := func(_ string, rng *rand.Rand) Machine {
		dummies := distuv.Poisson{Lambda: overhead, Src: rng}
		return MachineFunc(func(e Event) Action {
			if e.Kind == Queued || e.Kind == Received {
				return Action{Send: e.Waiting + int(dummies.Rand())}
			}
			return Action{}
		})
	}
	return NewLive("random-live", Traits{Untimed: true}, client, func(*rand.Rand) Machine { return Forward{} })
}
