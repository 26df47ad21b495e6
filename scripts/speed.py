"""Times every feature, beside a baseline where there is one, and prints the tables of docs/performance.md.

It needs NumPy, pandas, Go, an idle machine and 5 GB of temporary space.
"""

import argparse
import json
import multiprocessing
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
WIDTH = 5000  # the cells that a network reads

# The baselines for loading leave out Python's start and its imports.
PANDAS = """
import pandas as pd
def load(folder):
    return [pd.read_csv(file.path, sep="\\t", header=None).to_numpy() for file in os.scandir(folder) if file.stat().st_size]
"""
NUMPY = """
import numpy as np
def load(path):
    with np.load(path) as arrays:
        return arrays["X"], arrays["y"]
"""
TIMED = """
start = time.perf_counter()
data = load(sys.argv[1])
print(json.dumps({"seconds": time.perf_counter() - start}))
"""


@dataclass(order=True)
class Run:
    seconds: float
    cpu_seconds: float
    megabytes: float
    output: str

    def __getitem__(self, key):
        return json.loads(self.output)[key]


def measure(*command, cwd=None):
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        child = subprocess.Popen([str(word) for word in command], stdout=subprocess.PIPE, stderr=log, text=True, cwd=cwd)
        output = child.stdout.read()
        _, status, usage = os.wait4(child.pid, 0)
        if status:
            log.seek(0)
            sys.exit(f"{shlex.join(child.args)} failed:\n{output}{log.read()}")
        return Run(time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, output)


def frugal(words, *more, runs=1):
    """Returns the best of so many runs. What a run writes to `out` is gone before the next."""
    results = []
    for _ in range(runs):
        results.append(measure(options.frugal, *words.split(), *more, "--json"))
        shutil.rmtree("out", ignore_errors=True)
    return min(results)


def yardstick(*words):
    return measure(*shlex.split(options.yardstick), *words) if options.yardstick else None


def row(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def heading(*cells):
    row(*cells)
    print("|---" * len(cells) + "|")


def number(value):
    return f"{value:,.0f}" if value >= 100 else f"{value:.2f}" if value < 10 else f"{value:.1f}"


def costs(run):
    return number(run.seconds), number(run.cpu_seconds), f"{run.megabytes:,.0f}"


COSTS = "Seconds", "CPU seconds", "Peak MB"
AGAINST = "Baseline's seconds", "Its peak MB", "Speed-up"


def against(ours, theirs):
    if not theirs:
        return "", "", ""
    return number(theirs["seconds"]), f"{theirs.megabytes:,.0f}", f"{theirs['seconds'] / ours.seconds:.1f}×"


def rate(ours, theirs):
    return number(ours) + (f" ({ours / theirs:.1f}×)" if theirs else "")


def loads(kind, count=None):
    """Returns a folder of links to some of Wang14's loads. Past its own 70 a site, they repeat."""
    folder = Path(f"{kind}-{count}")
    if folder.exists():
        return folder
    folder.mkdir()
    paths = sorted(options.wang14.iterdir(), key=lambda path: [int(n) for n in path.name.split("-")])
    if kind == "long":
        paths = [path for path in paths if path.read_bytes().count(b"\n") >= WIDTH][:count]
        links = {path.name: path for path in paths}
    else:
        sites, each = sorted({int(path.name.split("-")[0]) for path in paths}), 70
        numbers = [(sites[i % len(sites)], i // len(sites)) for i in range(count)]
        links = {f"{site}-{load}": options.wang14 / f"{site}-{load % each}" for site, load in numbers}
    for name, path in links.items():
        (folder / name).symlink_to(path)
    return folder


def usual(count):
    return loads("usual", count)


def apart(make, *arguments):
    """Makes a file in a process of its own, since a child's peak memory starts from its parent's."""
    with multiprocessing.Pool(1) as pool:
        pool.apply(make, arguments)


def make_traces(source, path, traces, dtype, compression):
    import numpy as np

    with np.load(source) as arrays:
        x, y = arrays["X"], arrays["y"]
    x = (np.sign(x) if dtype == "int8" else x).astype(dtype)
    with zipfile.ZipFile(path, "w", compression, compresslevel=1) as archive:
        with archive.open("X.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array_header_1_0(member, {"descr": x.dtype.str, "fortran_order": False, "shape": (traces, WIDTH)})
            for first in range(0, traces, len(x)):
                member.write(x[: traces - first].tobytes())
        with archive.open("y.npy", "w") as member:
            np.save(member, np.resize(y, traces))


def make_features(rows, clustered):
    """Noise has all distances alike. Clustered rows are like a network's: apart by site, and half zeros."""
    import numpy as np

    rng, y = np.random.default_rng(0), np.arange(rows) % 100
    centres = rng.standard_normal((100, 512), np.float32)
    for name in "ab":
        x = rng.standard_normal((rows, 512), np.float32)
        np.savez(f"{name}.npz", X=np.maximum(x + centres[y] / 2, 0) if clustered else x, y=y)


def make_one_trace(path):
    import pickle

    import numpy as np

    Path(path).write_bytes(pickle.dumps(np.sign(np.random.default_rng(0).random((1, 1, WIDTH), np.float32) - 0.85)))


# An agent's speed does not depend on what it has learned.
BRIEF_AGENT = "train --force --out agent.model --goodsample-confidence 0.001 --passes 1 --classifier-epochs 1 --encoder-epochs 1"


def agent():
    if not Path("agent.model").exists():
        frugal(BRIEF_AGENT, "--data", usual(200), "--overhead", 0.3, "--goodsample-size", 1)
    return "agent.model"


def start():
    heading("Command", *COSTS)
    one = usual(1)
    frugal("attack train --attack df --epochs 1 --force --out df.model --data", usual(200))
    for job, words in (
        ("`version`", "version"),
        ("`data info`, one load", f"data info {one}"),
        ("`defend` with `front`, one load", f"defend --defense front --out out --data {one}"),
        ("`defend` with a FRUGAL agent, one load", f"defend --defense {agent()} --out out --data {one}"),
        ("`attack test` with `df`, one load", f"attack test --model df.model --data {one}"),
    ):
        row(job, *costs(frugal(words, runs=3)))


def data():
    def info(job, path, baseline=None):
        ours = frugal("data info", path, runs=2 if baseline else 1)
        theirs = baseline and measure(sys.executable, "-c", "import json, os, sys, time" + baseline + TIMED, path)
        row(f"`info`, {job}", *costs(ours), *against(ours, theirs))

    heading("`frugal data`", *COSTS, *AGAINST)
    info("700 files of cell text", usual(700), PANDAS)
    info("7,000 files", usual(7000), PANDAS)
    info("70,000 files", usual(70_000))
    row("`split`, 7,000 files", *costs(frugal("data split --out out", usual(7000))), "", "", "")
    row("`convert` them to npz", *costs(frugal("data convert --force", usual(7000), "source.npz", "--length", WIDTH)), "", "", "")
    for kind, rows, dtype, compression in (
        ("directions, compressed", 100_000, "int8", zipfile.ZIP_DEFLATED),
        ("directions", 100_000, "int8", zipfile.ZIP_STORED),
        ("signed times", 10_000, "float32", zipfile.ZIP_STORED),
        ("signed times", 100_000, "float32", zipfile.ZIP_STORED),
    ):
        apart(make_traces, "source.npz", "set.npz", rows, dtype, compression)
        info(f"npz of {rows:,} {dtype} {kind}", "set.npz", NUMPY)
    os.remove("set.npz")


def defend():
    heading("`frugal defend`", "Loads", *COSTS)
    for spec, count in (
        ("front", 7000), ("front", 70_000), ("front:overhead=0.5", 1000), ("random", 1000), ("wtf-pad", 1000), ("tamaraw", 1000), ("cs-buflo", 1000),
        ("regulator", 1000), ("regulator --propagate", 1000), ("duplex", 1000), (agent(), 1000),
    ):  # fmt: skip
        run = frugal(f"defend --out out --defense {spec} --data", usual(count))
        row("a FRUGAL agent" if spec == agent() else f"`{spec}`", f"{count:,}", *costs(run))


def attacks():
    def rates(attack, epochs, folder):
        precision = "--precision", options.precision
        trained = frugal("attack train --force --out attack.model --attack", attack, "--epochs", epochs, "--data", folder, *precision)
        return trained["traces_per_second"], frugal("attack test --model attack.model --data", folder, *precision)["traces_per_second"]

    heading("Attack", "Training: PyTorch", "usual", "long", "Inference: PyTorch", "usual", "long")
    for attack, epochs, count in ("df", 3, 1000), ("awf", 10, 1000), ("rf", 3, 1000), ("varcnn", 1, 400):
        theirs, cells = yardstick("speed", attack), []
        ours = [rates(attack, epochs, folder) for folder in (usual(count), loads("long", count * 2 // 5))]
        for key, pair in zip(("train_traces_per_second", "test_traces_per_second"), zip(*ours)):
            cells += [number(theirs[key]) if theirs else "", *(rate(value, theirs and theirs[key]) for value in pair)]
        row(f"`{attack}`", *cells)
    for attack in "aligned", "incoming", "kfp", "tiktok", "tf", "netclr":
        training, inference = rates(attack, 1, usual(500))
        row(f"`{attack}`", "", number(training), "", "", number(inference), "")


def train():
    heading("`frugal train`", "Loads", *COSTS, "Steps a second")
    apart(make_one_trace, "trace.pkl")
    theirs = yardstick("frugal", "trace.pkl")
    ours = frugal(BRIEF_AGENT, "--data", usual(200))
    row("FRUGAL, pre-trained for one epoch", "200", *costs(ours), rate(ours["steps"] / ours["policy_seconds"], theirs and theirs["steps_per_second"]))
    for spec in "frugal-online --agent agent.model", "palette", "surakav --generator-steps 200":
        row(f"`{spec.replace(' --agent agent.model', '')}`", "1,000", *costs(frugal(f"train --force --out trained.model --defense {spec} --data", usual(1000))), "")
    row("`aligned`, as an attack, for one epoch", "10,000", *costs(frugal("attack train --force --out attack.model --epochs 1 --data", usual(10_000))), "")


def estimate():
    heading("`frugal estimate`", *COSTS, *AGAINST)
    for rows, clustered in (2000, False), (20_000, False), (20_000, True):
        apart(make_features, rows, clustered)
        ours, theirs = frugal("estimate --features a.npz --against b.npz"), not clustered and yardstick("knn", rows)
        row(f"two files of {rows:,} {'clustered rows' if clustered else 'rows of noise'}", *costs(ours), *against(ours, theirs))
    for words, count in ("--method wfes", 7000), ("--method wefde", 1000), ("--embedding kfp --folds 1", 7000):
        row(f"`{words}`, {count:,} loads", *costs(frugal(f"estimate {words} --data", usual(count))), "", "", "")


def evaluate():
    heading("`frugal evaluate`, with `front` and two epochs", *COSTS)
    words = "evaluate --defense front --epochs 2 --out evaluation --data"
    row("1,000 loads", *costs(frugal(words, usual(1000))))
    row("again, with every job done", *costs(frugal(words, usual(1000))))


def library():
    heading("Benchmark", "Milliseconds a call", "Rate")
    for package, pattern in (
        ("dataset", "LoadCellText"), ("defenses", "Live"), ("online", "Simulate"), ("frugal", "Defend"), ("attacks", "Attacks/^(aligned|df)$"),
        ("estimator", "Estimate"), ("cmd/frugal-pt", "Download"),
    ):  # fmt: skip
        output = measure("go", "test", "-run", "^$", "-bench", pattern, "-benchtime", "0.3s", f"./{package}", cwd=CHECKOUT).output
        for name, nanoseconds, rest in re.findall(r"^Benchmark(\S+?)(?:-\d+)?\s+\d+\s+([\d.]+) ns/op(.*)", output, re.MULTILINE):
            rates = [f"{number(float(value))} {unit}" for value, unit in re.findall(r"([\d.]+) (\S+)", rest) if not unit.endswith("/op")]
            row(f"`{package}`: {name}", number(float(nanoseconds) / 1e6), ", ".join(rates))


PARTS = {part.__name__: part for part in (train, start, data, defend, attacks, estimate, evaluate, library)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("wang14", type=lambda path: Path(path).resolve(), help="the folder of Wang14's closed world")
    parser.add_argument("parts", nargs="*", metavar="part", help=f"of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--frugal", default=os.environ.get("FRUGAL", "frugal"), help="the program (default: $FRUGAL, or frugal)")
    parser.add_argument("--yardstick", help="a command, with absolute paths, that times PyTorch and NumPy; see docs/performance.md")
    parser.add_argument("--precision", default="auto", choices=("auto", "float32"), help="of the attacks")
    options = parser.parse_intermixed_args()
    if unknown := set(options.parts) - set(PARTS):
        parser.error(f"unknown part {min(unknown)}")
    if not shutil.which(options.frugal):
        parser.error(f"there is no program {options.frugal}")
    options.frugal = os.path.abspath(shutil.which(options.frugal))
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)
        for name in options.parts or PARTS:
            began = time.perf_counter()
            PARTS[name]()
            print(f"\n{name} took {time.perf_counter() - began:.0f} s\n", flush=True)
