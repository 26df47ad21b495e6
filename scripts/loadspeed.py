"""Times `frugal data info` beside a pandas loop and NumPy, and prints a Markdown table.

    python scripts/loadspeed.py FRUGAL FOLDER_OF_CELL_TEXT [TRACES]

The npz files have TRACES rows (100,000) of 5,000 entries, filled with the folder's traces in turn, and a tenth of that for
the growth. They take 2.5 GB of temporary space. Python's times leave out its start and its imports; frugal's are the whole
command, which also counts the cells and looks for duplicates. Each figure is the best of two runs.
"""

import os
import subprocess
import sys
import tempfile
import time
import zipfile

PANDAS = """
import pandas as pd
def load(folder):
    paths = [os.path.join(folder, name) for name in os.listdir(folder)]
    return [pd.read_csv(path, sep="\\t", header=None).to_numpy() for path in paths if os.path.getsize(path)]
"""
NUMPY = """
import numpy as np
def load(path):
    with np.load(path) as arrays:
        return arrays["X"], arrays["y"]
"""
TIMED = """
start, cpu = time.perf_counter(), time.process_time()
data = load(sys.argv[1])
print(time.perf_counter() - start, time.process_time() - cpu)
"""
WIDTH = 5000


def measure(command):
    """Returns seconds, CPU seconds and peak megabytes. A command that prints two numbers has timed itself."""
    start = time.perf_counter()
    child = subprocess.Popen(command, stdout=subprocess.PIPE)
    words = child.stdout.read().split()
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        sys.exit(f"{command[0]} failed")
    times = map(float, words) if len(words) == 2 else (time.perf_counter() - start, usage.ru_utime + usage.ru_stime)
    return *times, usage.ru_maxrss / 1024


def compare(name, frugal, path, peer, runs=2):
    ours = min(measure([frugal, "data", "info", path]) for _ in range(2))
    theirs = min(measure([sys.executable, "-c", "import os, sys, time" + peer + TIMED, path]) for _ in range(runs))
    cells = ["{:.2f} s, {:.2f} s CPU, {:.0f} MB".format(*figures) for figures in (ours, theirs)]
    print(f"| {name} | {cells[0]} | {cells[1]} | {theirs[0] / ours[0]:.1f} |", flush=True)


def make(source, path, traces, dtype, compression):
    """Runs in a process of its own, since a child's peak memory starts from its parent's."""
    import numpy as np

    with np.load(source) as arrays:
        x, y = arrays["X"], arrays["y"]
    x = (np.sign(x) if dtype == "int8" else x).astype(dtype)
    with zipfile.ZipFile(path, "w", int(compression), compresslevel=1) as archive:
        with archive.open("X.npy", "w", force_zip64=True) as member:
            np.lib.format.write_array_header_1_0(member, {"descr": x.dtype.str, "fortran_order": False, "shape": (int(traces), WIDTH)})
            for first in range(0, int(traces), len(x)):
                member.write(x[: int(traces) - first].tobytes())
        with archive.open("y.npy", "w") as member:
            np.save(member, np.resize(y, int(traces)))


def main(frugal, folder, traces="100000"):
    print("| Data | frugal | Python | Speed-up |\n|---|---|---|---|")
    compare("cell text, against pandas", frugal, folder, PANDAS, runs=1)
    with tempfile.TemporaryDirectory() as scratch:
        source, path = os.path.join(scratch, "source.npz"), os.path.join(scratch, "set.npz")
        subprocess.run([frugal, "data", "convert", folder, source, "--length", str(WIDTH)], check=True, capture_output=True)
        for kind, rows, dtype, compression in (
            ("directions, compressed", int(traces), "int8", zipfile.ZIP_DEFLATED),
            ("directions", int(traces), "int8", zipfile.ZIP_STORED),
            ("signed times", int(traces), "float32", zipfile.ZIP_STORED),
            ("signed times", int(traces) // 10, "float32", zipfile.ZIP_STORED),
        ):
            subprocess.run([sys.executable, __file__, "make", source, path, str(rows), dtype, str(compression)], check=True)
            compare(f"npz of {rows:,} {dtype} {kind}", frugal, path, NUMPY)


if __name__ == "__main__":
    if len(sys.argv) < 3:
        sys.exit(__doc__)
    make(*sys.argv[2:]) if sys.argv[1] == "make" else main(*sys.argv[1:])
