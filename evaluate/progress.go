package evaluate

import (
	"sync"

	"github.com/frugal-wf/frugal/internal/numeric"
)

// tracker adds up how far the long jobs have come, counting each alike.
type tracker struct {
	mu sync.Mutex
	// jobOf gives the job that a training is part of, if it is not one itself.
	jobOf  map[key]key
	shares map[key]float64
	sum    float64
	report func(done float64)
}

func (t *tracker) alias(training, job key) {
	if t.jobOf == nil {
		t.jobOf = map[key]key{}
	}
	t.jobOf[training] = job
}

func (t *tracker) start(steps []step, report func(done float64)) {
	t.shares, t.sum, t.report = map[key]float64{}, 0, report
	for _, s := range steps {
		if s.stage != stageTest {
			t.shares[s.key] = 0
		}
	}
}

func (t *tracker) advance(k key, done, total int) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if job, isPart := t.jobOf[k]; isPart {
		k = job
	}
	share := numeric.Ratio(done, total)
	if before, tracked := t.shares[k]; tracked && share > before {
		t.shares[k], t.sum = share, t.sum+share-before
		t.report(min(t.sum/float64(len(t.shares)), 1))
	}
}
