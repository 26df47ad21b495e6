package supervised

import (
	"fmt"

	"github.com/frugal-wf/frugal/dataset"
)

// Labels numbers the sites that a classifier tells apart.
type Labels struct {
	Sites   []string
	classOf map[string]int
}

// NewLabels numbers sites in the order given.
func NewLabels(sites []string) Labels {
	labels := Labels{sites, make(map[string]int, len(sites))}
	for class, site := range sites {
		labels.classOf[site] = class
	}
	return labels
}

// Alias has name stand for a class too.
func (l Labels) Alias(name string, class int) { l.classOf[name] = class }

// Class returns the output that belongs to a site.
func (l Labels) Class(site string) (class int, known bool) {
	class, known = l.classOf[site]
	return class, known
}

// Classes returns the output that belongs to each trace's site.
func (l Labels) Classes(traces dataset.Set) ([]int, error) {
	classes := make([]int, len(traces))
	for i, trace := range traces {
		var known bool
		if classes[i], known = l.Class(trace.Site); !known {
			return nil, fmt.Errorf("trace %q is of site %q, which is not among the model's %d sites", trace.Name, trace.Site, len(l.Sites))
		}
	}
	return classes, nil
}
