#!/usr/bin/env python3
"""Builds the spaces of two T1 files with Kernel Tuner and with Hone, and compares the CPU time.

Hone's figure is that of the whole `hone check` process, start-up and reading included. Kernel Tuner's is that of
constructing its Searchspace alone. Exits 1 unless the counts agree and Hone is ten times faster.
"""

import argparse
import json
import resource
import statistics
import subprocess
import sys
import time
from pathlib import Path

from kernel_tuner.searchspace import Searchspace

FILES = ["t1_hotspot.json", "t1_gemm.json"]
REQUIRED_SPEEDUP = 10


def build_with_kernel_tuner(path: Path) -> tuple[int, float]:
    """The count and the CPU milliseconds."""
    space = json.loads(path.read_text())["ConfigurationSpace"]
    # T1 gives values as Python, and Kernel Tuner evaluates them in the same way.
    parameters = {parameter["Name"]: eval(parameter["Values"]) for parameter in space["TuningParameters"]}
    conditions = [condition["Expression"] for condition in space["Conditions"]]
    start = time.process_time()
    built = Searchspace(parameters, conditions, max_threads=1024)
    return built.size, 1e3 * (time.process_time() - start)


def children_cpu_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return 1e3 * (usage.ru_utime + usage.ru_stime)


def build_with_hone(hone: Path, path: Path) -> tuple[int, float, float]:
    """The count, the process's CPU milliseconds, and the wall milliseconds of building alone."""
    start = children_cpu_ms()
    output = subprocess.run([hone, "check", path, "--json"], check=True, stdout=subprocess.PIPE).stdout
    space = json.loads(output)["space"]
    return space["valid"], children_cpu_ms() - start, space["build_ms"]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds formats/")
    parser.add_argument("--hone", type=Path, default=Path("build/tools/hone"))
    parser.add_argument("--repeats", type=int, default=7)
    arguments = parser.parse_args()

    passed = True
    print(f"{'file':18}{'valid':>8}{'Kernel Tuner ms':>17}{'Hone ms':>9}{'building':>10}{'speed-up':>10}")
    for name in FILES:
        path = arguments.data / "formats" / name
        rounds = [
            (build_with_kernel_tuner(path), build_with_hone(arguments.hone, path)) for _ in range(arguments.repeats)
        ]
        counts = {result[0] for pair in rounds for result in pair}
        theirs = statistics.median(pair[0][1] for pair in rounds)
        ours = statistics.median(pair[1][1] for pair in rounds)
        building = statistics.median(pair[1][2] for pair in rounds)
        valid = "/".join(map(str, sorted(counts)))
        print(f"{name:18}{valid:>8}{theirs:17.1f}{ours:9.1f}{building:10.1f}{theirs / ours:10.1f}")
        passed &= len(counts) == 1 and theirs >= REQUIRED_SPEEDUP * ours
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
