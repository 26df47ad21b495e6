"""Works out every attack network's outputs in PyTorch, on dense inputs and apart from the Go code.

    python testdata/reference/attacks.py

It also writes a small checkpoint to import, with the logits that it gives.
"""
import json
import math
from pathlib import Path

import torch
from torch.nn import functional as F

from generate import formula, trace

CLASSES, CELLS = 3, [0, 1, 700, 4990, 6000]


def seconds(cells):
    """The formula of reference.TimedTrace: bursts, silences, and a load of over 80 s."""
    i = torch.arange(cells)
    return (i // 3) * 0.01 + (i // 400) * 6.0


def inputs(width):
    """Directions and times, cut or padded."""
    times = [F.pad(seconds(cells), (0, width - cells)) for cells in CELLS]
    return torch.stack([trace(i, cells, width) for i, cells in enumerate(CELLS)])[:, None], torch.stack(times)[:, None]


class Net:
    """Layers as functions, whose weights follow from their names."""

    def __init__(self, prefix=""):
        self.prefix, self.used = prefix, {}

    def weight(self, name, *shape):
        self.used[name] = formula(self.prefix + name, shape)
        return self.used[name]

    def affine(self, op, x, name, out, *kernel, bias=True, **options):
        return op(x, self.weight(name + ".weight", out, x.shape[1], *kernel), self.weight(name + ".bias", out) if bias else None, **options)

    def conv(self, x, name, out, kernel, pad, **options):
        return self.affine(F.conv1d, F.pad(x, pad), name, out, kernel, **options)

    def linear(self, x, name, out, bias=True):
        return self.affine(F.linear, x.flatten(1), name, out, bias=bias)

    def norm(self, x, name):
        return F.batch_norm(x, *(self.weight(f"{name}.{key}", x.shape[1]) for key in ("running_mean", "running_var", "weight", "bias")))


def same(x, kernel, stride):
    total = (math.ceil(x.shape[-1] / stride) - 1) * stride + kernel - x.shape[-1]
    return F.pad(x, (total // 2, total - total // 2))


def df_body(n, x, source, norms=True):
    for block, out in enumerate([32, 64, 128, 256]):
        for conv in range(1 if source == "artifact" and block == 3 else 2):
            name, norm = (f"feature_extraction.{block}.block.{3 * conv + i}" for i in (0, 1))
            if source == "artifact":
                name, norm = f"layer{block + 1}.{3 * conv}.conv", f"layer{block + 1}.{3 * conv + 1}"
            if source == "netclr":
                name, norm = f"conv{block + 1}" + f"_{block + 1}" * conv, f"batch_norm{block + 1}" * conv
            x = n.conv(x, name, out, 8, (4, 4) if source == "wflib" else (3, 4), bias=source != "wflib")
            x = (F.relu if block else F.elu)(n.norm(x, norm) if norms and norm else x)
        x = x if source == "wflib" else same(x, 8, 4) if source == "original" else F.pad(x, (3, 4))
        x = F.max_pool1d(x, 8, 8 if source == "artifact" else 4)
    return x


def df(x, source):
    n = Net()
    x = df_body(n, x, source)
    names = ["layer5.0", "layer5.1", "layer5.4", "layer5.5", "fc"] if source == "artifact" else [f"classifier.{i}" for i in (1, 2, 5, 6, 9)]
    for hidden in (0, 2):
        x = n.norm(n.linear(x, names[hidden], 512, source != "wflib"), names[hidden + 1]).relu()
    return n.linear(x, names[4], CLASSES)


def awf(n, x):
    for index in (1, 4, 7):
        x = F.max_pool1d(n.conv(x, f"feature_extraction.{index}", 32, 5, (0, 0), bias=False).relu(), 4)
    return n.linear(x, "classifier.1", CLASSES)


def rf(directions, times):
    n, x = Net(), torch.zeros(len(CELLS), 1, 2, 1800)
    for i in range(len(CELLS)):
        for direction, time in zip(directions[i, 0].tolist(), times[i, 0].tolist()):
            if direction:
                x[i, 0, int(direction < 0), min(int(time * 1799 / 80), 1799)] += 1
    for index, out, pool in (0, 32, 1), (3, 32, (1, 3)), (8, 64, 1), (11, 64, 2):
        x = n.affine(F.conv2d, x, f"first_layer.{index}", out, 3, 6, padding=1)
        x = F.max_pool2d(n.norm(x, f"first_layer.{index + 1}").relu(), pool)
    x = x.reshape(len(x), 32, -1)
    for index, out, pool in (0, 128, 1), (3, 128, 3), (8, 256, 1), (11, 256, 3), (16, 512, 1), (19, CLASSES, 1):
        x = F.max_pool1d(n.norm(n.conv(x, f"features.{index}", out, 3, (1, 1)), f"features.{index + 1}").relu(), pool)
    return x.mean(2)


def resnet(n, x, source, prefix):
    conv, norm = ("conv1", "bn1") if source == "artifact" else (prefix + "init_convs.1", prefix + "init_convs.2")
    x = n.norm(n.conv(x, conv, 64, 7, (3, 3), stride=2, bias=source == "wflib"), norm).relu()
    x = F.max_pool1d(same(x, 3, 2), 3, 2) if source == "original" else F.max_pool1d(x, 3, 2, 1)
    for block in range(8):
        name = f"layer{block // 2 + 1}.{block % 2}." if source == "artifact" else f"{prefix}convs.{block}."
        out, stride, y = 64 << block // 2, 2 if block in (2, 4, 6) else 1, x
        for i, d in enumerate((1, 1) if source == "artifact" else (4, 8) if block % 2 else (1, 2), 1):
            pad = (2 * d, 0) if source == "original" else (d, d)
            y = n.conv(y, f"{name}conv{i}", out, 3, pad, stride=stride if i == 1 else 1, dilation=d, bias=source == "artifact")
            y = n.norm(y, f"{name}bn{i}").relu() if i == 1 else n.norm(y, f"{name}bn{i}")
        if source != "artifact":
            if stride == 2 or (source == "original" and block == 0):
                x = n.norm(n.conv(x, name + "shortcut.0", out, 1, (0, 0), stride=stride, bias=False), name + "shortcut.1")
            y = y + x
        x = y.relu()
    return x.mean(2)


def varcnn_head(n, *parts):
    return n.linear(n.norm(n.linear(torch.cat(parts, 1), "classifier.0", 1024), "classifier.1").relu(), "classifier.4", CLASSES)


def original_varcnn(directions, times):
    rows = []
    for i, cells in enumerate(CELLS):
        out, end, total = (trace(i, cells, 6000) > 0).sum().item(), seconds(cells)[-1].item() if cells else 0, max(cells, 1)
        rows.append([cells, cells - out, out, (cells - out) / total, out / total, end, end / total])
    logs = []
    for part, prefix, x in ("directions.", "dir_encoder.", directions), ("gaps.", "time_encoder.", F.pad(times.diff(), (1, 0))):
        n = Net(part)
        metadata = n.norm(n.linear(n.norm(torch.tensor(rows), "metadata.0"), "metadata.1", 32), "metadata.2").relu()
        logs.append(varcnn_head(n, resnet(n, x, "original", prefix), metadata).log_softmax(1))
    return torch.logaddexp(*logs)


def outputs():
    n, (d, t) = Net(), inputs(5000)
    tf = lambda source, out: n.linear(df_body(n, d, source, norms=source == "wflib"), "classifier.1", out)
    return {
        **{f"df/{source}": df(d, source) for source in ("wflib", "original", "artifact")},
        "df-small/artifact": df(d, "artifact"),
        **{f"tiktok/{source}": df(d * t, source) for source in ("wflib", "original")},
        "awf/wflib": awf(n, d[..., :3000]),
        "awf/artifact": awf(n, d),
        "rf/": rf(d, t),
        "netclr/": n.linear(df_body(n, d, "netclr"), "fc", CLASSES),
        **{f"tf/{source}": F.normalize(tf(source, 64)) for source in ("wflib", "original")},
        "tf/artifact": tf("wflib", CLASSES),
        "varcnn/wflib": varcnn_head(n, resnet(n, d, "wflib", "dir_encoder."), resnet(n, F.pad(t.diff().clamp(min=0), (0, 1)), "wflib", "time_encoder.")),
        "varcnn/artifact": n.linear(resnet(n, d, "artifact", ""), "fc", CLASSES),
        "varcnn/original": original_varcnn(d, t),
    }


here = Path(__file__).parent
rounded = {name: [[float(f"{value:.7g}") for value in row] for row in rows.tolist()] for name, rows in outputs().items()}
(here / "attack-outputs.json").write_text("{\n" + ",\n".join(f' "{name}": {json.dumps(rows)}' for name, rows in rounded.items()) + "\n}\n")
artifact = Net()
awf(artifact, inputs(5000)[0])
torch.save({"module." + name: weight.float() for name, weight in artifact.used.items()}, here / "awf.pth")
