// Command ownreward trains FRUGAL's agent on another reward, with a training loop of its own.
// The reward is that of the paper's published code: one minus the probability of the true site.
package main

import (
	"context"
	"fmt"
	"log"
	"math"
	"math/rand/v2"

	"github.com/frugal-wf/frugal/dataset"
	"github.com/frugal-wf/frugal/frugal"
)

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	cfg := frugal.Config{Data: dataset.Synthetic(dataset.SyntheticConfig{}), InputLength: 1500}
	classifier, err := frugal.PretrainClassifier(ctx, cfg)
	if err != nil {
		return err
	}
	env, err := frugal.NewEnv(classifier, cfg)
	if err != nil {
		return err
	}
	env.Reward = func(logProbabilities []float64, site int) float64 { return 1 - math.Exp(logProbabilities[site]) }
	agent, err := frugal.NewAgent(ctx, cfg)
	if err != nil {
		return err
	}
	learner, err := frugal.NewLearner(agent)
	if err != nil {
		return err
	}

	random := rand.New(rand.NewPCG(1, 2))
	for number := range 20 {
		trace := cfg.Data[random.IntN(len(cfg.Data))]
		episode, err := frugal.NewEpisode(trace, agent.Overhead(), random)
		if err != nil {
			return err
		}
		reward, err := play(ctx, agent, env, learner, episode)
		if err != nil {
			return err
		}
		fmt.Printf("episode %d, site %s: final reward %.3f after %d updates\n", number+1, trace.Site, reward, learner.Updates())
	}
	return nil
}

// play learns from one episode. frugal.Train steps many at once, which is far faster, and calls env.Adapt as well.
func play(ctx context.Context, agent *frugal.Agent, env *frugal.Env, learner *frugal.Learner, episode *frugal.Episode) (reward float64, err error) {
	for !episode.Done() {
		actions, err := agent.Act([]*frugal.Episode{episode}, frugal.Sample)
		if err != nil {
			return 0, err
		}
		step := frugal.Transition{Before: episode.Observed()}
		step.Action = episode.Apply(actions[0])
		step.After, step.Remaining = episode.Observed(), episode.Remaining()
		rewards, err := env.Rewards(ctx, dataset.Set{step.Before, step.After})
		if err != nil {
			return 0, err
		}
		step.RewardBefore, step.Reward, reward = rewards[0], rewards[1], rewards[1]
		if err := learner.Remember(step); err != nil {
			return 0, err
		}
		if learner.Ready() {
			if _, err := learner.Update(); err != nil {
				return 0, err
			}
		}
	}
	return reward, nil
}
