#!/usr/bin/env python3
"""Tunes the problems of the GEMM benchmark on one device, and puts the winners in the winners file.

The results go to $HONE_DB or hone.db too, where gemm.py finds them without a rebuild. The file gets every product
that this database holds for the device, so several short runs add up.
"""

import argparse
import subprocess
import tempfile
from pathlib import Path

from gemm import TARGETS, Problem, cube
from winners_file import merge_winners

# Sizes between those of the benchmark, so that more products have a near winner.
MORE = {"gpu": [cube("single", 2048), Problem("single", 4096, 128, 4096)], "cpu": []}


def space_for(device: str, problem: Problem) -> str:
    """What is worth searching. A GPU is taken to be of NVIDIA's Hopper, unless --whole-space is given."""
    if device == "cpu":
        return "method: [vector]"
    if problem.precision in ("half", "int8"):
        return "method: [wgmma]"
    tiles = "[32, 64, 128, 256]"
    return f"method: [mma], tile_m: {tiles}, tile_n: {tiles}, stages: [3, 4], prefetch: [1], split_k: [1, 2, 4]"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=list(TARGETS))
    parser.add_argument("--hone", default="build/tools/hone")
    parser.add_argument("--max-evals", default="80", help="for each problem")
    parser.add_argument("--whole-space", action="store_true", help="search every method, as other GPUs need")
    parser.add_argument("--winners", type=Path, default=Path("configs/gemm_winners.json"))
    arguments = parser.parse_args()
    device = ["--device", arguments.device]

    with tempfile.TemporaryDirectory() as folder:
        campaign = Path(folder) / "gemm.yaml"
        timed = [problem for group, _ in TARGETS[arguments.device] for problem in group]
        for problem in timed + MORE[arguments.device]:
            space = "" if arguments.whole_space else f"parameters: {{{space_for(arguments.device, problem)}}}\n"
            campaign.write_text(Path("configs/gemm.yaml").read_text() + space)
            tune = [arguments.hone, "tune", campaign, "--quiet", "--max-evals", arguments.max_evals]
            subprocess.run([*tune, *device, *problem.settings()], check=True)
    merge_winners(arguments.winners, subprocess.check_output([arguments.hone, "export", "gemm", *device], text=True))


if __name__ == "__main__":
    main()
