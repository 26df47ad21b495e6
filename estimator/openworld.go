package estimator

import "cmp"

// OpenWorld is the estimate for a user who visits monitored sites at BaseRate, whatever their share of the traces.
// The attacker must name the monitored site, or say that it is none of them.
type OpenWorld struct {
	BaseRate float64 `json:"base_rate"`
	// BER is a lower bound on the Bayes error. Compare it with GuessError, the error of always naming the commonest label.
	BER        float64 `json:"ber"`
	GuessError float64 `json:"guess_error"`
	// MIBits is the leak of a visit. Compare it with EntropyBits, all that there is to leak.
	MIBits      float64 `json:"mi_bits"`
	EntropyBits float64 `json:"entropy_bits"`
	// The rest describes the nearest-neighbour attacker. A tuned attacker trades recall for more precision.
	// TPR and WrongSiteRate are shares of the monitored visits, and FPR of the unmonitored ones.
	TPR           float64 `json:"tpr"`
	WrongSiteRate float64 `json:"wrong_site_rate"`
	FPR           float64 `json:"fpr"`
	// Precision is the share of the attacker's alarms that name the right site.
	Precision float64 `json:"precision"`
}

// SetPrecision works Precision out from the rates. After averaging several estimates, it is not the mean of theirs.
func (o *OpenWorld) SetPrecision() {
	if o.Precision = 0; o.TPR > 0 {
		o.Precision = o.TPR / (o.TPR + o.WrongSiteRate + o.FPR*(1-o.BaseRate)/o.BaseRate)
	}
}

func (s *space) openWorld(views [2]view) *OpenWorld {
	rate := cmp.Or(s.BaseRate, DefaultBaseRate)
	mean := &OpenWorld{BaseRate: rate}
	for _, v := range views {
		unmonitored := float64(v.queries.site(s.unmonitored).len())
		monitored := float64(len(v.neighbours)) - unmonitored
		// chance is the share of the user's visits that one query of a site stands for.
		chance := func(site int) float64 {
			if site == s.unmonitored {
				return (1 - rate) / unmonitored
			}
			return rate / monitored
		}
		unmonitoredReferences := float64(v.references.site(s.unmonitored).len())
		weight := (1 - rate) / rate * (float64(len(v.references.list)) - unmonitoredReferences) / unmonitoredReferences

		var misses, bits float64
		for i, n := range v.neighbours {
			site := v.queries.list[i].site
			misses, bits = misses+n.miss(), bits+chance(site)*s.leak(v, i, weight)
			if site == s.unmonitored {
				mean.FPR += n.miss() / unmonitored / 2
			} else {
				mean.TPR += n.tied.share(sameSite) / monitored / 2
				mean.WrongSiteRate += n.tied.share(otherMonitored) / monitored / 2
			}
		}

		priors, commonest := make([]float64, len(s.sites)), 0.0
		for c := range priors {
			priors[c] = chance(c) * float64(v.queries.site(c).len())
			commonest = max(commonest, priors[c])
		}
		// Any attacker makes at least this many mistakes on the queries, and each weighs at least the smaller chance.
		queries := monitored + unmonitored
		mistakes := coverHart(misses/queries, len(s.sites)) * queries
		mean.BER += min(mistakes*min(rate/monitored, (1-rate)/unmonitored), 1-commonest) / 2
		mean.GuessError += (1 - commonest) / 2
		mean.MIBits += min(max(0, bits), entropyBits(priors)) / 2
		mean.EntropyBits += entropyBits(priors) / 2
	}
	mean.SetPrecision()
	return mean
}
