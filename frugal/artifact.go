package frugal

import (
	"cmp"
	"fmt"

	"github.com/frugal-wf/frugal/internal/cgo"
	"github.com/frugal-wf/frugal/internal/modelfile"
	"github.com/frugal-wf/frugal/internal/nn"
	"github.com/frugal-wf/frugal/internal/pickle"
)

// Import makes an agent of an encoder and an actor that the FRUGAL authors' code saved as PyTorch checkpoints.
// The files hold no settings: cfg gives the overhead, and any size that was not the default. The agent acts as in that
// code, unless cfg says otherwise: Recipe defaults to "paper" here, and Counts to "one".
func Import(encoderPath, actorPath string, cfg Config) (*Agent, error) {
	cfg.Recipe, cfg.Counts = cmp.Or(cfg.Recipe, "paper"), cmp.Or(cfg.Counts, "one")
	agent, err := newAgent(&cfg)
	if err != nil {
		return nil, err
	}
	if err := loadPyTorch(agent.engine, agent.encoder.weights, encoderPath); err != nil {
		return nil, fmt.Errorf("encoder: %w", err)
	}
	if err := loadPyTorch(agent.engine, agent.actor.weights, actorPath); err != nil {
		return nil, fmt.Errorf("actor: %w", err)
	}
	return agent, nil
}

func loadPyTorch(engine cgo.Engine, weights nn.Weights, path string) error {
	stateDict, err := pickle.ReadStateDict(path)
	if err != nil {
		return err
	}
	tensors := map[string]modelfile.Tensor{}
	for name, tensor := range stateDict {
		if len(tensor.Shape) == 3 && tensor.Shape[0] == 1 { // the encoder's [1, 1, K] is our [1, K]
			tensor.Shape = tensor.Shape[1:]
		}
		tensors[name] = modelfile.Tensor(tensor)
	}
	if err := weights.Load(engine, tensors); err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return nil
}
