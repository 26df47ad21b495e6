// Package surakav trains the generator of Surakav (Gong, Zhang, Zhang and Wang, IEEE S&P 2022): a conditional
// Wasserstein GAN that makes up the burst sizes of page loads.
//
//	defense, report, err := surakav.Train(ctx, traces, surakav.Config{})
//
// Training needs libtorch; see docs/setup.md. The result is an [online.Surakav], which runs without it.
// docs/online.md gives the method and the results.
package surakav
