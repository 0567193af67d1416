#!/usr/bin/env python3
"""Times hone::gemm beside cuBLAS on shapes that nobody tuned, and its portable kernels beside CLBlast too.

Every result is checked against the host reference. Exits 1 if one of Hone's is wrong or a target is missed.
"""

import argparse
import json
import math
import os
import random
import statistics
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import astuple, fields, replace
from pathlib import Path
from typing import Any

from gemm import Problem

NETWORKS = [
    # Transformers' layers, on many tokens and on few.
    Problem("", 512, 3072, 768, transpose_b=True),
    Problem("", 512, 768, 3072, transpose_b=True),
    Problem("", 4096, 3072, 1024, transpose_b=True),
    Problem("", 1024, 11008, 4096, transpose_b=True),
    Problem("", 1, 11008, 4096, transpose_b=True),
    Problem("", 16, 4096, 11008, transpose_b=True),
    # Their gradients, and attention's scores.
    Problem("", 2048, 768, 3072),
    Problem("", 768, 3072, 4096, transpose_a=True),
    Problem("", 512, 512, 64, batch=48, transpose_b=True),
    # ResNet-50's convolutions.
    Problem("", 64, 3136, 576),
    Problem("", 1024, 196, 256),
    Problem("", 512, 49, 4608),
]
# A precision, a provider and its peer, and the least geometric mean of their ratios of speed.
TARGETS = [
    ("single", "hone", "cublas", 1.05),
    ("double", "hone", "cublas", 1.0),
    ("half", "hone", "cublas", 0.9),
    ("single", "portable", "cublas", 0.8),
    ("single", "portable", "clblast", 1.0),
]
LONG_MS, LEAST_WHEN_LONG = 0.02, 0.6

Row = dict[str, Any]


def random_problems(count: int, largest: int, seed: int) -> list[Problem]:
    source = random.Random(seed)

    def side() -> int:
        return round(math.exp(source.uniform(0, math.log(largest))))

    return [Problem("", side(), side(), side(), 1, index % 2 == 1, index % 4 >= 2) for index in range(count)]


def profile(options: argparse.Namespace, problems: list[Problem], *flags: str) -> list[Row]:
    with tempfile.TemporaryDirectory() as folder:
        lines = [[field.name for field in fields(Problem)], *map(astuple, problems)]
        sizes = Path(folder) / "sizes.csv"
        sizes.write_text("".join(",".join(map(str, line)).lower() + "\n" for line in lines))
        command = [options.hone, "profile", "gemm", f"--sizes={sizes}", f"--device={options.device}", *flags]
        # With no database, only the shipped winners count.
        environment = os.environ | {"HONE_DB": ":memory:"}
        output = subprocess.run([*command, "--json", "--quiet"], env=environment, stdout=subprocess.PIPE, check=False)
    if not output.stdout:
        raise SystemExit(f"hone profile ended with status {output.returncode}")
    rows: list[Row] = json.loads(output.stdout)
    return rows


def build_all(options: argparse.Namespace, problems: list[Problem]) -> None:
    """Fills the program cache from several processes, which is quicker than the timed one would be."""
    count = min(len(os.sched_getaffinity(0)), len(problems))
    flags = ["--providers=hone,portable", "--no-verify", "--iterations=1"]
    with ThreadPoolExecutor(count) as pool:
        list(pool.map(lambda index: profile(options, problems[index::count], *flags), range(count)))


def title_of(row: Row) -> str:
    return "{Kernel} {M}x{N}x{K}".format(**row) + (f" x{row['batch_count']}" if row["batch_count"] > 1 else "")


def are_right(rows: list[Row], peers: list[str]) -> bool:
    """A peer that misses the tolerance is still timed: cuBLAS may add its partial sums in half precision."""
    wrong = [row for row in rows if row["Disposition"] != "passed"]
    for row in wrong:
        print(f"{row['Provider']} {title_of(row)}: {row['Disposition']}: {row['Detail']}")
    return all(row["Provider"] in peers and row["Disposition"] == "incorrect" for row in wrong)


def report(rows: list[Row], precision: str, provider: str, peer: str, target: float) -> bool:
    times = {(row["Provider"], title_of(row)): row["Runtime"] for row in rows if row["Runtime"]}
    titles = [title for name, title in times if name == provider and (peer, title) in times]
    ratios = {title: times[peer, title] / times[provider, title] for title in titles}
    long = {title: ratio for title, ratio in ratios.items() if times[provider, title] > LONG_MS}
    mean = statistics.geometric_mean(ratios.values())
    print(f"{precision}, {provider} / {peer}: {mean:.2f} over {len(ratios)} shapes (target {target})", flush=True)
    if long:
        worst, long_mean = min(long, key=long.__getitem__), statistics.geometric_mean(long.values())
        print(f"    {long_mean:.2f} over the {len(long)} that take over 20 µs; least {long[worst]:.2f}, at {worst}")
    return mean >= target and (provider != "hone" or all(ratio >= LEAST_WHEN_LONG for ratio in long.values()))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hone", default="build/tools/hone")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--peers", nargs="+", default=["cublas", "clblast"])
    parser.add_argument("--precisions", nargs="+", default=["single", "double", "half"])
    parser.add_argument("--shapes", type=int, default=40, help="random ones, beside 12 from neural networks")
    parser.add_argument("--largest", type=int, default=16384, help="side; sides are log-uniform from 1")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--rows", type=Path, help="a JSON file for every time")
    options = parser.parse_args()

    shapes = random_problems(options.shapes, options.largest, options.seed)
    shapes += [shape for shape in NETWORKS if max(shape.m, shape.n, shape.k) <= options.largest]
    targets = [target for target in TARGETS if target[0] in options.precisions and target[2] in options.peers]
    passed, kept = True, []
    for precision in dict.fromkeys(target[0] for target in targets):
        problems = [replace(shape, precision=precision) for shape in shapes]
        wanted = [target for target in targets if target[0] == precision]
        providers = dict.fromkeys(name for target in wanted for name in target[1:3])
        build_all(options, problems)
        rows = profile(options, problems, "--providers=" + ",".join(providers))
        kept += rows
        if options.rows:
            options.rows.write_text(json.dumps(kept))
        print(f"On {rows[0]['Device']}:")
        passed &= are_right(rows, options.peers)
        for target in wanted:
            passed &= report(rows, *target)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
