package dataset

import (
	"math"
	"math/rand/v2"
	"slices"
	"strconv"

	"github.com/frugal-wf/frugal/internal/seed"
)

// SyntheticConfig sizes a synthetic set. A size that is zero or less takes its default.
type SyntheticConfig struct {
	// Sites is the number of sites, labelled "0", "1" and so on. The default is 10.
	Sites int
	// Visits is the number of traces of each site. The default is 40.
	Visits int
	// MeanCells is roughly the mean length of a trace. The default is 600.
	MeanCells int
	// Seed picks the sites and their visits. More sites or visits under one seed extend the smaller set.
	Seed uint64
}

// Synthetic makes Tor-like page loads with times, for demos and tests.
// A site is a fixed sequence of request and response bursts. A visit resizes, skips and reorders some of them and ends
// with adverts, so the pattern of bursts identifies a site while its length says little.
// The traces are no evidence of how a defence does on real traffic.
func Synthetic(cfg SyntheticConfig) Set {
	sites, visits, meanCells := positiveOr(cfg.Sites, 10), positiveOr(cfg.Visits, 40), positiveOr(cfg.MeanCells, 600)
	set := make(Set, 0, sites*visits)
	for s := range sites {
		site := strconv.Itoa(s)
		page := newPage(seed.New(cfg.Seed, "synthetic site", s), meanCells)
		for v := range visits {
			t := page.visit(seed.New(cfg.Seed, "synthetic visit "+site, v))
			t.Name, t.Site = instanceName(site, v), site
			set = append(set, t)
		}
	}
	return set
}

func positiveOr(value, fallback int) int {
	if value > 0 {
		return value
	}
	return fallback
}

// Tor's stream-level flow control.
const cellsPerSendme = 50

// Our own choices.
const (
	requestShare = 0.11 // of a page's cells; flow control adds to the outgoing share
	advertShare  = 0.2  // mean share of a load that changes with every visit
	skipChance   = 0.04 // an exchange is served from the cache
	swapChance   = 0.06 // an exchange overtakes the one before it
	cellSeconds  = 1e-3 // mean gap between the cells of a response
)

// exchange is a burst of requests and its answer.
type exchange struct {
	request, response float64 // cells
	pause             float64 // seconds that the browser works before asking
}

// page is what all visits to a site share.
type page struct {
	exchanges []exchange
	cells     float64
}

func newPage(rng *rand.Rand, meanCells int) page {
	p := page{cells: float64(meanCells) * (1 - advertShare) * (0.75 + 0.5*rng.Float64())}
	// Some sites fetch many small objects and others a few large ones, but even a short page has several.
	burst := min(16+40*rng.Float64(), p.cells/6)
	p.exchanges = drawExchanges(rng, p.cells, burst)
	return p
}

// drawExchanges returns exchanges of about burst cells each that add up to the given cells.
func drawExchanges(rng *rand.Rand, cells, burst float64) []exchange {
	exchanges := make([]exchange, int(math.Round(cells/burst)))
	var requests, responses float64
	for i := range exchanges {
		exchanges[i] = exchange{request: jitter(rng, 0.7), response: jitter(rng, 0.8), pause: 0.1 * jitter(rng, 1)}
		requests += exchanges[i].request
		responses += exchanges[i].response
	}
	for i := range exchanges {
		exchanges[i].request *= cells * requestShare / requests
		exchanges[i].response *= cells * (1 - requestShare) / responses
	}
	return exchanges
}

// visit loads the page over a circuit with its own latency and speed.
func (p page) visit(rng *rand.Rand) Trace {
	exchanges := slices.Clone(p.exchanges)
	// The first exchange fetches the document, so it always comes first.
	for i := 2; i < len(exchanges); i++ {
		if rng.Float64() < swapChance {
			exchanges[i-1], exchanges[i] = exchanges[i], exchanges[i-1]
		}
	}
	adverts := 2 * rng.Float64() * p.cells * advertShare / (1 - advertShare)
	exchanges = append(exchanges, drawExchanges(rng, adverts, 25)...)

	roundTrip, gap := 0.25*jitter(rng, 0.3), cellSeconds*jitter(rng, 0.4)
	var t Trace
	now, received := 0.0, 0
	add := func(d Direction) {
		t.Directions = append(t.Directions, d)
		t.Times = append(t.Times, math.Round(now*1e6)/1e6)
	}
	for i, e := range exchanges {
		if i > 0 {
			if rng.Float64() < skipChance {
				continue
			}
			now += e.pause * jitter(rng, 0.3)
		}
		for range burstCells(rng, e.request) {
			add(Outgoing)
			now += gap / 4
		}
		now += roundTrip * jitter(rng, 0.15)
		for range burstCells(rng, e.response) {
			now += gap * rng.ExpFloat64()
			add(Incoming)
			if received++; received%cellsPerSendme == 0 {
				add(Outgoing)
			}
		}
	}
	return t
}

// burstCells draws one visit's size for a burst.
func burstCells(rng *rand.Rand, mean float64) int {
	return max(1, int(math.Round(mean*jitter(rng, 0.06))))
}

// jitter draws a log-normal factor with mean 1.
func jitter(rng *rand.Rand, sigma float64) float64 {
	return math.Exp(sigma*rng.NormFloat64() - sigma*sigma/2)
}
