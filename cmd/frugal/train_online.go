package main

import (
	"context"
	"fmt"
	"strconv"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/defenses"
	"github.com/frugal-wf/frugal/frugal"
	"github.com/frugal-wf/frugal/frugal/surakav"
	"github.com/frugal-wf/frugal/online"
)

func (a *app) trainFrugalOnline(ctx context.Context, flags *trainFlags, traces dataset.Set) (trained, error) {
	var (
		agent  *frugal.Agent
		report *frugal.Report
		err    error
	)
	if flags.agent != "" {
		agent, err = frugal.Load(flags.agent, flags.config.Compute)
	} else {
		agent, report, err = a.trainAgent(ctx, flags, traces)
	}
	if err != nil {
		return trained{}, err
	}
	defense, err := online.BuildFrugal(ctx, agent, traces, a.draw(flags.config.Seed, flags.config.Compute, defenses.Link{}))
	if err != nil {
		return trained{}, err
	}
	cfg := flags.online
	if cfg.Overhead = flags.config.Overhead; cfg.Overhead == 0 {
		cfg.Overhead = agent.Overhead()
	}
	if defense, err = defense.With(cfg); err != nil {
		return trained{}, err
	}
	result := struct {
		output
		online.FrugalConfig
		Sites int `json:"sites"`
		*frugal.Report
	}{flags.output(), defense.Config(), len(defense.Sites()), report}
	return trained{defense, result, table{
		{"sites with a profile", strconv.Itoa(result.Sites)},
		{"overhead", percent(result.Overhead)},
		{"written to", flags.out.path},
	}}, nil
}

func (a *app) trainPalette(ctx context.Context, flags *trainFlags, traces dataset.Set) (trained, error) {
	flags.paletteTraining.Seed = flags.config.Seed
	defense, err := online.TrainPalette(ctx, traces, flags.paletteTraining)
	if err != nil {
		return trained{}, err
	}
	if defense, err = defense.With(flags.palette); err != nil {
		return trained{}, err
	}
	if overhead := flags.config.Overhead; overhead > 0 {
		if defense, err = defense.Fit(ctx, overhead, traces, a.draw(flags.config.Seed, flags.config.Compute, defenses.Link{})); err != nil {
			return trained{}, err
		}
	}
	result := struct {
		output
		online.PaletteConfig
		Sets [][]string `json:"sets"`
	}{flags.output(), defense.Config(), defense.Sets()}
	var sizes []int
	for _, set := range result.Sets {
		sizes = append(sizes, len(set))
	}
	return trained{defense, result, table{
		{"sites in each anonymity set", fmt.Sprint(sizes)},
		{"slot share", fmt.Sprintf("%.3g", result.SlotShare)},
		{"written to", flags.out.path},
	}}, nil
}

func (a *app) trainSurakav(ctx context.Context, flags *trainFlags, traces dataset.Set) (trained, error) {
	cfg := flags.surakav
	cfg.Seed, cfg.Compute, cfg.Progress = flags.config.Seed, flags.config.Compute, a.console.progress("generator, steps").count
	defense, report, err := surakav.Train(ctx, traces, cfg)
	if err != nil {
		return trained{}, err
	}
	if !report.Learned {
		a.log.Warn("the generator did not learn: its loads are unlike the real ones; give it more --generator-steps")
	}
	if overhead := flags.config.Overhead; overhead > 0 {
		fitted, err := defense.Fit(ctx, overhead, traces, a.draw(flags.config.Seed, flags.config.Compute, defenses.Link{}))
		if err != nil {
			// The generator took minutes, and is good for any overhead within reach. It must not pass for what was asked.
			return trained{}, keepUnfitted(defense, flags.out.path+".unfitted", err)
		}
		defense = fitted
	}
	result := struct {
		output
		online.SurakavConfig
		surakav.Report
	}{flags.output(), defense.Config(), report}
	row := func(name string, l surakav.Likeness) []string {
		distance := func(d float64) string { return fmt.Sprintf("%.3f", d) }
		return []string{name, distance(l.Length), distance(l.Outgoing), distance(l.Incoming), distance(l.Spread), percent(l.Recognised)}
	}
	return trained{defense, result, table{
		{"delta", fmt.Sprintf("%.3g", *result.Delta)},
		{"written to", flags.out.path},
		{},
		{"Distance from the training loads (0 is the same distribution, 1 has nothing in common):"},
		{"loads", "length", "outgoing bursts", "incoming bursts", "spread within a site", "taken for their site"},
		row("generated", report.Trained),
		row("untrained", report.Untrained),
		row("real", report.Real),
	}}, nil
}

func keepUnfitted(defense *online.Surakav, path string, cause error) error {
	if err := defense.Save(path, false); err != nil {
		return fmt.Errorf("%w; nor could the generator be kept: %s", cause, err.Error()) // --force would not help
	}
	return fmt.Errorf("%w; the generator is kept: use it as surakav:model=%s,overhead=SHARE", cause, path)
}
