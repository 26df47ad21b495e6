"""Writes the feature files in this folder with NumPy, and what DeepSE-WF's formulas give for them in float64."""

import json
import os

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import digamma

os.chdir(os.path.dirname(os.path.abspath(__file__)))
rng = np.random.default_rng(0)
SITES, K = 6, 5
centres = rng.normal(size=(SITES, 5))


def sample():
    y = rng.permutation(np.repeat(np.arange(SITES), rng.integers(8, 40, SITES)))
    return (centres[y] + rng.normal(size=(len(y), 5))).astype(np.float32), y


def estimate(queries, references, metric):
    (x, y), (rx, ry) = queries, references
    d = cdist(x, rx, metric)
    error = np.mean(ry[d.argmin(1)] != y)
    radius = np.array([np.sort(row[ry == label])[K - 1] for row, label in zip(d, y)])
    nats = digamma(len(ry)) - digamma(np.bincount(ry)[y]).mean() + digamma(K) - digamma((d <= radius[:, None]).sum(1)).mean()
    return error / (1 + np.sqrt(1 - error * SITES / (SITES - 1))), max(0, nats) / np.log(2), error


a, b = sample(), sample()
np.savez("a.npz", X=a[0], y=a[1])
np.savez_compressed("b.npz", X=np.asfortranarray(b[0], dtype=">f8"), y=b[1].astype(np.float32)[:, None])
expected = {
    name: dict(zip(("ber", "mi_bits", "nn_error"), np.mean([estimate(a, b, metric), estimate(b, a, metric)], 0)))
    for name, metric in (("squared_l2", "sqeuclidean"), ("cosine", "cosine"))
}
with open("expected.json", "w") as file:
    json.dump(expected, file, indent=1)

x = np.arange(3, dtype=np.int16)
np.savez("hashes.npz", X=x, y=np.array([2**62 + 1, 2**62, -1]))
np.savez("names.npz", X=x, y=np.array(["bücher.de", "a", "-1"]))
np.savez("objects.npz", X=x, y=np.array(["bücher.de", 7, -1], dtype=object))
np.savez("fractions.npz", X=x, y=np.array([0, 0.5, 1]))
np.savez("one-hot.npz", X=x, y=np.eye(3))
np.savez("other-keys.npz", features=x, y=x)
