"""Writes the fixtures in this folder with NumPy and PyTorch themselves. The Go tests hold the expected values."""

import bz2
import collections
import io
import lzma
import os
import pickle
import tarfile

import numpy as np
import torch

os.chdir(os.path.dirname(os.path.abspath(__file__)))

DIRECTIONS = np.array([[1, -1, -1, 1, 0, 0], [-1, 1, -1, -1, -1, 1], [0, 0, 0, 0, 0, 0]])
TIMES = np.array([[0, 0, 0.5, 1.25, 0, 0], [0, 0.25, 0.25, 1, 2, 8], [0, 0, 0, 0, 0, 0]])
SIGNED = DIRECTIONS * TIMES
LABELS = np.array([2, 0, 2])
ONE_HOT = np.eye(3)[LABELS]
NAMES = ["2", "0", "2"]


def place(path):
    os.makedirs(os.path.dirname(path), exist_ok=True)
    return path


def dump(path, value, protocol, opener=open):
    with opener(place(path), "wb") as f:
        pickle.dump(value, f, protocol)


def pair(folder, x, y, protocol):
    dump(f"{folder}/X_test.pkl", x, protocol)
    dump(f"{folder}/y_test.pkl", y, protocol)


def npz(path, **arrays):
    np.savez_compressed(place(path), **arrays)


# Everything in directions/ is one data set, and everything in times/ another.
npz("directions/int8-channel-last-one-hot.npz", X=DIRECTIONS.astype("i1")[:, :, None], y=ONE_HOT.astype("f4"))
npz("directions/int16-object-labels.npz", data=DIRECTIONS.astype("i2"), labels=np.array(NAMES, dtype=object))
npz("directions/big-endian-unicode-labels.npz", X=DIRECTIONS.astype(">i4"), y=np.array(NAMES, dtype=">U3"))
npz("directions/fortran-bytes-labels.npz", X=np.asfortranarray(DIRECTIONS), y=np.array(NAMES, dtype="S2"))
npz("directions/ragged-column-labels.npz", X=np.array([np.trim_zeros(r) for r in DIRECTIONS], dtype=object), y=LABELS[:, None])
npz("directions/two-pairs.npz", X_a=DIRECTIONS[:1], X_b=DIRECTIONS[1:], y_a=LABELS[:1], y_b=LABELS[1:], extra=[1])
np.save(place("directions/dict.npy"), {"feature": DIRECTIONS, "label": ONE_HOT})
np.save(place("directions/npy-pair/train_data.npy"), DIRECTIONS.astype("f4")[:, None, :])
np.save("directions/npy-pair/train_labels.npy", LABELS.astype("u1"))
pair("directions/protocol0", DIRECTIONS.astype("i1"), LABELS, 0)
pair("directions/protocol2-lists", list(DIRECTIONS.astype("f8")), list(LABELS), 2)
pair("directions/protocol3-python", DIRECTIONS.tolist(), ONE_HOT.tolist(), 3)
pair("directions/protocol4-wide", np.pad(DIRECTIONS, ((0, 0), (0, 400))).astype("f4")[:, None, :], ONE_HOT.astype(bool), 4)
pair("directions/protocol5-fortran", np.asfortranarray(DIRECTIONS.astype("f2")), list(np.array(NAMES)), 5)

np.savez(place("times/float64-stored.npz"), traces=SIGNED, labels=LABELS.astype("f8"))
npz("times/float16.npz", X=SIGNED.astype("f2"), y=LABELS)
npz("times/float32-fortran.npz", X=np.asfortranarray(SIGNED.astype("f4")), y=np.asfortranarray(ONE_HOT))
pair("times/ragged-lists", [SIGNED[0, :4].tolist(), SIGNED[1].tolist(), []], LABELS.tolist(), 4)

np.savez(place("directions/unnamed.npz"), DIRECTIONS, LABELS)
dump("directions/tuple-protocol1", (DIRECTIONS, LABELS), 1)
dump("directions/dict-protocol0", {"X": DIRECTIONS, "y": LABELS}, 0)
with tarfile.open("directions/pair.tar.xz", "w:xz") as tar:
    for name, value in ("set/y_test.pkl", LABELS), ("set/X_test.pkl", DIRECTIONS):
        member = tarfile.TarInfo(name)
        member.size = len(pickle.dumps(value))
        tar.addfile(member, io.BytesIO(pickle.dumps(value)))
dump("directions/compressed-pair/X_test.pkl.bz2", DIRECTIONS, 4, bz2.open)
dump("directions/compressed-pair/y_test.pkl.xz", LABELS, 4, lzma.open)

# AWF's files end in rows that were allocated and never filled.
PADDED = np.pad(DIRECTIONS, ((0, 2), (0, 0)))
npz("empty-records/text.npz", data=PADDED, labels=np.array(NAMES + ["", ""]))
npz("empty-records/none.npz", data=PADDED, labels=np.array(NAMES + [None, b""], dtype=object))
npz("empty-records/nan.npz", X=PADDED, y=np.append(LABELS, [np.nan, np.nan]))

# BigEnough: lists of signed times by page. LONG is longer than the 1,000 elements that Python appends at once.
LONG = [-0.0] + [(i if i % 3 else -i) / 8 for i in range(1, 1100)]
SHORT = [0.0, -0.5]
dump("pages/mon.pkl", {0: [LONG, SHORT], 9: [SHORT], 10: [np.array(SHORT)]}, 4)
dump("pages/versions.pkl", collections.defaultdict(list, {7: [[SHORT, SHORT], [SHORT]]}), 2)
dump("pages/others.pkl", [SHORT, [1, -2.5] + [3] * 40], 3)

matrix = torch.arange(12.0).reshape(3, 4)
torch.save(
    {
        "epoch": 3,
        "score": np.float64(0.5),
        "model": {"scale": torch.nn.Parameter(torch.tensor([1.5]))},
        "matrix": matrix,
        "transposed": matrix.t(),
        "window": matrix[1:, 1::2],
        "broadcast": matrix[2, :2].expand(2, 2),
        "empty": torch.zeros(0, 2),
        "count": torch.tensor(-7),
        "half": torch.tensor([0.5, -2]).half(),
        "brain": torch.tensor([0.5, -2]).bfloat16(),
        "double": torch.tensor([0.5, -2]).double(),
    },
    place("torch/views.pth"),
)
torch.save(torch.nn.ReLU(), "torch/module.pth")
torch.save(matrix, "torch/tensor.pth")
torch.save({"huge": torch.zeros(1).expand(1 << 20, 1 << 20)}, "torch/huge.pth")
np.save(place("written/integers.npy"), LABELS)
np.save(place("written/strings.npy"), np.array(["é.example", ""]))
np.save(place("written/matrix.npy"), np.array([[1, -2.5, 3], [0, 0.125, 6]], dtype="f4"))
