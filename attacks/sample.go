package attacks

import (
	"slices"

	"github.com/frugal-wf/frugal/dataset"
)

// spreadSample returns at most count of the traces, from all over the set.
func spreadSample(traces dataset.Set, count int) dataset.Set {
	if len(traces) <= count {
		return traces
	}
	sample := make(dataset.Set, count)
	for i := range sample {
		sample[i] = traces[i*len(traces)/count]
	}
	return sample
}

// firstPerSite keeps the first count traces of each monitored site, and as many unmonitored ones as all of those together.
func firstPerSite(traces dataset.Set, count int) dataset.Set {
	taken, sites := map[string]int{}, len(traces.Sites())
	return slices.DeleteFunc(slices.Clone(traces), func(t dataset.Trace) bool {
		if taken[t.Site]++; t.Site == dataset.Unmonitored {
			return taken[t.Site] > count*(sites-1)
		}
		return taken[t.Site] > count
	})
}
