#!/usr/bin/env python3
"""Times hone::gemm beside cuBLAS and CLBlast on a GPU, or beside OpenBLAS and CLBlast on a CPU.

Every result is checked against the host reference. Exits 1 if one is wrong or a target is missed.
It takes the winners in $HONE_DB or hone.db, else the shipped ones.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
from dataclasses import dataclass, replace

LETTERS = {"single": "s", "double": "d", "half": "h", "int8": "i", "complex64": "c", "complex128": "z"}


@dataclass(frozen=True)
class Problem:
    """Row-major, as in configs/gemm.yaml."""

    precision: str
    m: int
    n: int
    k: int
    batch: int = 1
    transpose_a: bool = False
    transpose_b: bool = False

    def __str__(self) -> str:
        batch = f" x{self.batch}" if self.batch > 1 else ""
        return f"{self.precision} {'nt'[self.transpose_a]}{'nt'[self.transpose_b]} {self.m}x{self.n}x{self.k}{batch}"

    def settings(self) -> list[str]:
        return [word for name, value in vars(self).items() for word in ("--set", f"{name}={str(value).lower()}")]

    def profile_flags(self) -> list[str]:
        """The profiler is column-major, where the same memory holds the product of the transposes."""
        kernel = f"{LETTERS[self.precision]}gemm_{'nt'[self.transpose_b]}{'nt'[self.transpose_a]}"
        return [f"--kernels={kernel}", f"--m={self.n}", f"--n={self.m}", f"--k={self.k}", f"--batch={self.batch}"]


def cube(precision: str, side: int) -> Problem:
    return Problem(precision, side, side, side)


def layouts(problem: Problem) -> list[Problem]:
    return [replace(problem, transpose_a=a, transpose_b=b) for a in (False, True) for b in (False, True)]


SHAPES = [
    *(cube("single", side) for side in (512, 1024, 4097)),
    Problem("single", 10240, 4096, 4096),
    Problem("single", 128, 4096, 4096),
    Problem("single", 64, 64, 64, batch=1000),
]

# Each group of problems, and the least geometric mean of Hone's speed over each peer's.
TARGETS: dict[str, list[tuple[list[Problem], dict[str, float]]]] = {
    "gpu": [
        *(([problem], {"cublas": 0.95, "clblast": 1.4}) for problem in layouts(cube("single", 4096))),
        (SHAPES, {"cublas": 0.85}),
        ([cube("double", 4096)], {"cublas": 0.7}),
        *(([problem], {"cublas": 0.55}) for problem in layouts(cube("half", 4096))),
        ([replace(cube("int8", 4096), transpose_b=True)], {"cublas": 0}),
        ([cube("complex64", 2048)], {"cublas": 0}),
        ([cube("complex128", 2048)], {"cublas": 0}),
    ],
    "cpu": [([cube("single", 1024)], {"openblas": 0.6, "clblast": 2})],
}


def measure(hone: list[str], problem: Problem, peers: list[str], rounds: int) -> dict[str, float]:
    """Each provider's median GFLOP/s. Repeating the batch size makes them take turns."""
    flags = [*problem.profile_flags()[:-1], "--batch=" + ",".join([str(problem.batch)] * rounds)]
    command = [*hone, *flags, "--providers=" + ",".join(["hone", *peers]), "--json", "--quiet"]
    rows = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    if any(row["Disposition"] != "passed" for row in rows):
        sys.exit(f"{problem}: not every provider passed")
    speeds = {
        name: statistics.median(row["GFLOPs"] for row in rows if row["Provider"] == name) for name in ["hone", *peers]
    }
    cells = "  ".join(f"{name} {speed:7.0f}" for name, speed in speeds.items())
    print(f"{problem!s:34}{cells} GFLOP/s on {rows[0]['Device']}", flush=True)
    for kernels in {row["Detail"] for row in rows if row["Provider"] == "openblas"}:
        print(f"    openblas ran as: {kernels}", flush=True)
    return speeds


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=list(TARGETS))
    parser.add_argument("--hone", default="build/tools/hone")
    parser.add_argument("--rounds", type=int, default=1)
    parser.add_argument("--openblas-core", metavar="TYPE", help="force OpenBLAS's kernels, such as SkylakeX")
    arguments = parser.parse_args()
    # Left in the environment, these could hold OpenBLAS to slower kernels than it would choose.
    for name in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
        os.environ.pop(name, None)
    if arguments.openblas_core:
        os.environ["OPENBLAS_CORETYPE"] = arguments.openblas_core
    device, targets = ["--device", arguments.device], TARGETS[arguments.device]

    passed = True
    profile = [arguments.hone, "profile", "gemm", *device]
    for group, least in targets:
        speeds = [measure(profile, problem, list(least), arguments.rounds) for problem in group]
        for peer, target in least.items():
            ratio = statistics.geometric_mean(speed["hone"] / speed[peer] for speed in speeds)
            passed &= ratio >= target
            print(f"    {ratio:.2f} x {peer}" + (f", at least {target}" if target else ""), flush=True)
    return 0 if passed else 1


if __name__ == "__main__":
    sys.exit(main())
