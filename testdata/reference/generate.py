"""Works out in PyTorch, apart from the Go code, the values that FRUGAL's tests compare it with.

    python testdata/reference/generate.py

Weights and traces come from formulas that the tests repeat, so only the answers are stored.
"""
import json
import math
from pathlib import Path

import torch
from torch import nn

torch.set_default_dtype(torch.float64)


def formula(name, shape):
    """The formula of reference.Fill."""
    i = torch.arange(math.prod(shape))
    wave = ((i * i * 31 + i * 7919 + sum(name.encode()) * 104729) % 10007) / 10007 * 2 - 1
    if len(shape) > 1:
        wave = wave * math.sqrt(6 / math.prod(shape[1:]))
    else:
        wave = wave / 4 + (1 if name.endswith(("weight", "running_var")) else 0)
    return wave.float().double().reshape(shape)


def fill(module, prefix=""):
    for name, tensor in module.state_dict().items():
        if tensor.is_floating_point():
            tensor.copy_(formula(prefix + name, tensor.shape))
    return module


def trace(number, cells, width):
    """The formula of reference.Trace, cut or padded to width."""
    directions = [1.0 if (i * i * (number + 3) + i // 7) % 11 < 2 else -1.0 for i in range(cells)]
    return torch.tensor((directions + [0.0] * width)[:width])


def named(**parts):
    module = nn.Sequential()
    for name, part in parts.items():
        module.add_module(name, nn.Sequential(*part) if isinstance(part, list) else part)
    return module


BLOCKS, BLOCK_SIZE = 10, 50
# cells before, chosen blocks, reward before, reward, dummies remaining
STEPS = [(120, [1, 0], 0.5, 0.75, 7), (480, [3, 8], 2.0, 1.5, 40), (700, [9], 1.0, 3.0, 0)]


def updates(paper):
    """Three updates on one batch, with γ = 0.9, τ = 0.5 at every update, and every rate at 0.01."""
    gamma, knots = 0.9, 4
    encoder = fill(named(conv1=nn.Linear(BLOCK_SIZE, 1), relu=nn.ReLU()), "encoder.")
    perceptron = lambda name, outputs: fill(named(fc1=nn.Linear(BLOCKS, 6), relu=nn.ReLU(), fc2=nn.Linear(6, outputs)), name + ".")
    actor = perceptron("actor", BLOCKS)
    q1, q2, t1, t2 = (perceptron(name, BLOCKS if paper else knots) for name in ("critic1", "critic2", "target1", "target2"))
    place = (knots - 1) * torch.log1p(torch.arange(BLOCKS) / 8) / math.log1p(BLOCKS / 8)
    spread = torch.eye(BLOCKS) if paper else (1 - (place - torch.arange(knots)[:, None]).abs()).clamp(min=0)
    log_alpha = torch.tensor(math.log(0.01 if paper else 0.5), requires_grad=True)
    optimisers = [torch.optim.Adam(p, 0.01) for p in (q1.parameters(), q2.parameters(), actor.parameters(), [log_alpha])]

    def observe(number, cells):
        state = encoder(trace(number, cells, BLOCKS * BLOCK_SIZE).view(BLOCKS, BLOCK_SIZE)).flatten().detach()
        return state, min(cells // BLOCK_SIZE, BLOCKS)

    def value(state, allowed, a, b, alpha):
        policy = actor(state)[:allowed].softmax(0)
        entropy = -(policy * policy.log()).sum()
        return policy @ torch.min(a(state) @ spread, b(state) @ spread)[:allowed].detach() + alpha * entropy, entropy

    def descend(optimiser, loss):
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        return loss.item()

    before = [observe(i, step[0]) for i, step in enumerate(STEPS)]
    after = [observe(i + 10, step[0] + len(step[1])) for i, step in enumerate(STEPS)]
    mean = lambda values: torch.stack(list(values)).mean()
    history = []
    for _ in range(3):
        alpha, targets = log_alpha.exp().item(), []
        for (_, _, old, reward, remaining), (state, allowed) in zip(STEPS, after):
            future = gamma * value(state, allowed, t1, t2, alpha)[0].item() if remaining else 0
            if not paper:
                reward = (reward - old) * sum(gamma**k for k in range(math.ceil(remaining / 2) + 1))
                future -= gamma * alpha * math.log(allowed) if remaining else 0
            targets.append(reward + future)
        losses = {"alpha": alpha}
        for name, critic, optimiser in zip(("critic1_loss", "critic2_loss"), (q1, q2), optimisers):
            errors = ((critic(state) @ spread)[step[1]].mean() - z for (state, _), step, z in zip(before, STEPS, targets))
            losses[name] = descend(optimiser, mean(error**2 for error in errors))
        values, entropies = zip(*(value(state, allowed, q1, q2, alpha) for state, allowed in before))
        losses["entropy"] = mean(entropies).item()
        losses["actor_loss"] = descend(optimisers[2], -mean(values))
        wanted = -5 if paper else 0.975 * sum(math.log(allowed) for _, allowed in before) / len(before)
        losses["temperature_loss"] = descend(optimisers[3], log_alpha.exp() * (losses["entropy"] - wanted))
        for target, critic in ((t1, q1), (t2, q2)):
            for t, c in zip(target.parameters(), critic.parameters()):
                t.data.lerp_(c.data, 0.5)
        history.append(losses)
    return history


def artifact(folder):
    """Saves an encoder and an actor with the FRUGAL artifact's keys, and returns their top block for some traces."""
    encoder = fill(named(conv1=nn.Conv1d(1, 1, 5, 5), relu=nn.ReLU(), flatten=nn.Flatten(), fc1=nn.Linear(100, 3))).float()
    actor = fill(named(fc1=nn.Linear(100, 6), relu=nn.ReLU(), fc2=nn.Linear(6, 100))).float()
    torch.save(encoder.state_dict(), folder / "encoder.pth")
    torch.save(actor.state_dict(), folder / "actor.pth")
    x = torch.stack([trace(i, cells, 500) for i, cells in enumerate([40, 200, 330, 600])])[:, None]
    return actor(encoder[:3](x.float())).argmax(1).tolist()


if __name__ == "__main__":
    here = Path(__file__).parent
    (here / "top-blocks.json").write_text(json.dumps(artifact(here)) + "\n")
    (here / "updates.json").write_text(json.dumps({"paper": updates(True), "tuned": updates(False)}, indent=1) + "\n")
