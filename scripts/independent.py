"""A closed-world attacker that shares no code with frugal's, to check their figures. independent.sh runs it.

    printf '%s\\n' train-1 train-2 test | python scripts/independent.py --spec front

Standard input names folders from `frugal defend`, so that one is read while the next is made. The last is the test set.
Three CNNs read a trace in short slots, in long slots and by incoming cells, and an MLP reads its totals, pace and ending.
Nothing is selected: the model of the last step is tested once. The result is one line of JSON.
"""

import argparse
import json
import sys
import time
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F
from torch import nn

# A view is 512 bins, given as runs of (bins, size). The long slots are those of a defence that sends every 100 ms.
BINS, CHANNELS = 512, 16
SHORT_SLOTS = [(256, 0.025), (256, 0.05)]
LONG_SLOTS = [(320, 0.1), (192, 0.5)]
INCOMING_CELLS = [(128, 2), (256, 8), (128, 64)]
# Slots start this many seconds early, so that rounding cannot move a cell on a boundary to either side.
SLACK = 5e-4
# Cells of one TLS record arrive within this many seconds. Dummies with times of their own seldom do.
BUNCH = 1e-5


def edges(runs, device):
    sizes = np.repeat([size for _, size in runs], [bins for bins, _ in runs])
    return torch.tensor(np.r_[0, sizes.cumsum()], dtype=torch.float32, device=device)


def describe(times, directions):
    """Turns zero-padded rows into views [traces, 3, CHANNELS, BINS] and summaries [traces, features]."""
    device, traces = times.device, len(times)
    cells = (directions != 0).sum(1, keepdim=True)
    # Column i holds the state after i cells. An observer's clock starts at the first.
    clock = F.pad((times - times[:, :1]).cummax(1).values.float(), (1, 0))
    out, into, bunched = directions > 0, directions < 0, F.pad(times.diff() < BUNCH, (1, 0))
    tallies = [F.pad(kind.cumsum(1).float(), (1, 0)) for kind in (out, into, out & bunched, into & bunched)]
    sent, received = tallies[:2]
    duration = clock[:, -1:]

    def reaching(state, marks):
        return torch.searchsorted(state, marks.expand(traces, -1).contiguous()).minimum(cells)

    def before(seconds):
        return (torch.searchsorted(clock, (seconds - SLACK).expand(traces, -1).contiguous()) - 1).clamp(min=0).minimum(cells)

    def view(at):
        totals, seconds, left = [tally.gather(1, at) for tally in tallies], clock.gather(1, at), cells - at[:, :-1]
        counts = [total.diff() for total in totals]
        levels = [total[:, 1:] / 10 for total in totals] + [seconds[:, 1:], left / 10]
        logarithms = [channel.log1p() for channel in counts + levels + [100 * seconds.diff()]]
        # Padding adds to a count, so the network can subtract it only where the count is linear.
        linear = [count.clamp(max=300) / 8 for count in counts]
        return torch.stack(logarithms + linear + [(left > 0).float()], 1)

    views = [view(before(edges(slots, device))) for slots in (SHORT_SLOTS, LONG_SLOTS)]
    views.append(view(reaching(received, edges(INCOMING_CELLS, device))))

    spans = torch.logspace(-0.7, 1.8, 16, device=device)
    shares = torch.linspace(1 / 12, 1, 12, device=device)
    summary = [cells.float(), 10 * duration]
    for count in tallies:
        total = count[:, -1:]
        rates = count.gather(1, before(torch.arange(129.0, device=device))).diff()
        summary += [
            total,
            count.gather(1, before(spans)),
            total - count.gather(1, before(duration - spans)),
            10 * clock.gather(1, reaching(count, total * shares)),
            rates.topk(12).values,
            rates.diff().clamp(min=0).topk(4).values,
        ]
    summary = torch.cat(summary + [100 * sent[:, -1:] / cells.clamp(min=1)], 1).log1p()
    return torch.stack(views, 1).half(), summary


def load(folder, device):
    """Returns the views and summaries of a folder of cell text, and the site and name of each trace."""
    paths, parts = sorted(Path(folder).iterdir()), []
    for first in range(0, len(paths), 500):
        traces = [np.loadtxt(path, usecols=(0, 1), ndmin=2) for path in paths[first : first + 500]]
        # One transfer, padded on the device: each transfer waits its turn on a shared GPU.
        traces = torch.tensor(np.concatenate(traces), device=device).split([len(trace) for trace in traces])
        parts.append(describe(*nn.utils.rnn.pad_sequence(traces, batch_first=True).unbind(2)))
    views, summaries = map(torch.cat, zip(*parts))
    return views, summaries, np.array([path.name.rpartition("-")[0] for path in paths]), [path.name for path in paths]


def convolution(inputs, outputs, kernel=5, stride=1):
    # Two dimensions, because only they have the channels-last layout that tensor cores need.
    layer = nn.Conv2d(inputs, outputs, (1, kernel), (1, stride), (0, kernel // 2), bias=False)
    return nn.Sequential(layer, nn.BatchNorm2d(outputs), nn.GELU())


class Stage(nn.Module):
    def __init__(self, inputs, outputs, pool):
        super().__init__()
        self.shrink = nn.Sequential(nn.MaxPool2d((1, pool)), convolution(inputs, outputs))
        self.refine = convolution(outputs, outputs)

    def forward(self, x):
        x = self.shrink(x)
        return x + self.refine(x)


class Attacker(nn.Module):
    """Gives the logits of each branch and, last, of all together. Its own loss keeps a branch from leaning on the others."""

    def __init__(self, features, sites, width):
        super().__init__()
        self.cnns = nn.ModuleList(
            nn.Sequential(
                convolution(CHANNELS, width, kernel=7, stride=2),
                Stage(width, 2 * width, pool=2),
                Stage(2 * width, 3 * width, pool=2),
                Stage(3 * width, 4 * width, pool=4),
            )
            for _ in range(3)
        )
        size = 8 * width
        self.mlp = nn.Sequential(nn.Linear(features, 512), nn.BatchNorm1d(512), nn.GELU(), nn.Dropout(0.2), nn.Linear(512, size), nn.GELU())
        self.heads = nn.ModuleList(
            nn.Sequential(nn.BatchNorm1d(inputs), nn.Dropout(0.3), nn.Linear(inputs, sites)) for inputs in [size] * 4 + [4 * size]
        )

    def forward(self, views, summary):
        with torch.autocast(views.device.type, torch.bfloat16, enabled=views.is_cuda):
            codes = [self.mlp(summary)]
            for cnn, view in zip(self.cnns, views.unbind(1)):
                x = cnn(view.unsqueeze(2).contiguous(memory_format=torch.channels_last)).flatten(2)
                codes.append(torch.cat([x.mean(2), x.amax(2)], 1))
            codes.append(torch.cat(codes, 1))
            return torch.stack([head(code) for head, code in zip(self.heads, codes)], 2).float()


def augment(views, partners):
    """Splices in a span of another load of the site, warps the axis and blanks a span. Bins move whole, so slots stay sharp."""
    traces, device = len(views), views.device
    position = torch.arange(BINS, device=device)
    start, length, chance = torch.rand(3, 2, traces, 3, 1, 1, device=device)
    # Most loads end early in a view, so spans favour its start and grow with their distance from it.
    start = BINS * start.square()
    spliced, blanked = (position >= start) & (position < start + length * (16 + start / 2)) & (chance < 0.5)
    pace = 0.1 * torch.randn(traces, 3, 1, device=device) + 0.15 * torch.randn(traces, 3, 16, device=device)
    pace = pace.exp().repeat_interleave(BINS // 16, 2)
    source = (pace.cumsum(2) - pace / 2).long().clamp(max=BINS - 1)
    views = torch.where(spliced, partners, views).gather(3, source.unsqueeze(2).expand_as(views)).float()
    return (views + 0.04 * torch.randn(traces, 1, CHANNELS, 1, device=device)) * ~blanked


def train(model, views, summaries, labels, steps, batch):
    """Returns the last batch's loss, which shows a run that failed to learn."""
    device = labels.device
    by_site, site_sizes = labels.argsort(), labels.bincount()
    site_starts = site_sizes.cumsum(0) - site_sizes
    picks = torch.cat([torch.randperm(len(labels), device=device) for _ in range(steps * batch // len(labels) + 1)])
    ranks = torch.randint(1 << 30, picks.shape, device=device) % site_sizes[labels[picks]]
    partners = by_site[site_starts[labels[picks]] + ranks]

    matrices, others = ([p for p in model.parameters() if (p.dim() > 1) == wanted] for wanted in (True, False))
    optimizer = torch.optim.AdamW([{"params": matrices}, {"params": others, "weight_decay": 0}], weight_decay=0.2, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 4e-3, total_steps=steps, pct_start=0.15, cycle_momentum=False)
    for _, pick, partner in zip(range(steps), picks.split(batch), partners.split(batch)):
        summary = summaries[pick]
        logits = model(augment(views[pick], views[partner]), summary + 0.1 * torch.randn_like(summary))
        loss = F.cross_entropy(logits, labels[pick, None].expand(-1, logits.shape[2]), label_smoothing=0.1)
        optimizer.zero_grad()
        loss.backward()
        optimizer.step()
        schedule.step()
    if not loss.isfinite():
        sys.exit("training diverged, so an accuracy would mean nothing")
    return loss.item()


@torch.no_grad()
def predict(model, views, summaries):
    model.eval()
    scores = torch.cat([model(v.float(), s) for v, s in zip(views.split(256), summaries.split(256))]).log_softmax(1)
    return (scores[:, :, :-1].mean(2) + scores[:, :, -1]).argmax(1)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--spec", required=True, help="the defence's name in the result")
    parser.add_argument("--steps", type=int, default=2000)
    parser.add_argument("--batch", type=int, default=384)
    parser.add_argument("--width", type=int, default=64, help="channels of the first convolution")
    parser.add_argument("--threads", type=int, default=1, help="0 is all cores")
    parser.add_argument("--device", default="cuda" if torch.cuda.is_available() else "cpu")
    parser.add_argument("--started", type=float, default=time.time(), help="the Unix time that seconds count from")
    args = parser.parse_args()
    if min(args.steps, args.width) < 1 or args.batch < 2:
        parser.error("--steps and --width must be at least 1, and --batch at least 2")
    torch.manual_seed(0)
    if args.threads:
        torch.set_num_threads(args.threads)

    folders = [load(line.rstrip("\n"), args.device) for line in sys.stdin]
    if len(folders) < 2:
        sys.exit("standard input must name one or more training folders, and then the test folder")
    test_views, test_summaries, test_sites, test_names = folders.pop()
    views, summaries, sites, names = zip(*folders)
    if np.isin(test_names, np.concatenate(names)).any():
        sys.exit("the last folder is no test set: it shares loads with the training folders")
    views, summaries, copies = torch.cat(views), torch.cat(summaries), len(folders)
    del folders
    sites, labels = np.unique(np.concatenate(sites), return_inverse=True)
    mean, spread = summaries.mean(0), summaries.std(0).clamp(min=0.05)

    loaded = time.time()
    model = Attacker(summaries.shape[1], len(sites), args.width).to(args.device)
    loss = train(model, views, (summaries - mean) / spread, torch.tensor(labels, device=args.device), args.steps, args.batch)
    guesses = sites[predict(model, test_views, (test_summaries - mean) / spread).cpu().numpy()]
    result = {"spec": args.spec, "accuracy": round(float(np.mean(guesses == test_sites)), 4), "test_traces": len(test_sites)}
    result |= {"seconds": round(time.time() - args.started, 1), "training_seconds": round(time.time() - loaded, 1)}
    print(json.dumps(result | {"copies": copies, "steps": args.steps, "loss": round(loss, 3), "device": args.device}))


if __name__ == "__main__":
    main()
