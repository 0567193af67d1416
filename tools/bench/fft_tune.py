#!/usr/bin/env python3
"""Tunes the shapes of the FFT benchmark on one device, and puts the winners in the winners file.

The results go to $HONE_DB or hone.db too, where build/tools/bench/fft finds them without a rebuild. The file gets
every FFT that this database holds for the device, so several short runs add up.
"""

import argparse
import json
import math
import subprocess
import sys
import tempfile
from pathlib import Path

from winners_file import merge_winners

# What is worth searching on each kind of device.
SPACES: dict[str, dict[str, object]] = {
    "gpu": {
        "radix": [16, 32],
        "tile": [1024, 2048, 4096, 8192],
        "columns": [8, 16, 32],
        "padding": [1],
        "twiddles": ["table", "products"],
        "local_kib": "[32, 100, 200] if 'H100' in device.name or 'H200' in device.name else [16, 32]",
    },
    "cpu": {
        "lanes": [4, 8],
        "radix": [16, 32],
        "tile": [512, 2048, 8192],
        "columns": [16, 32, 64],
        "padding": [1],
        "twiddles": ["table"],
        "local_kib": [512],
        "least_run": [64],
    },
}
DEFAULT_COLUMNS = {"gpu": 16, "cpu": 32}
# Well past the caches. A winner serves every batch.
ELEMENTS = {"gpu": 2**24, "cpu": 2**22}


def output_of(*command: str) -> str:
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=list(SPACES))
    parser.add_argument("shapes", nargs="*", help="such as 1024x1024; by default all of the benchmark's")
    parser.add_argument("--hone", default="build/tools/hone")
    parser.add_argument("--benchmark", default="build/tools/bench/fft")
    parser.add_argument("--max-evals", default="40", help="for each shape")
    parser.add_argument("--winners", type=Path, default=Path("configs/fft_winners.json"))
    arguments = parser.parse_intermixed_args()
    device = ["--device", arguments.device]

    with tempfile.TemporaryDirectory() as folder:
        campaign = Path(folder) / "fft.yaml"
        for shape in arguments.shapes or output_of(arguments.benchmark, "shapes").split():
            sides = [int(side) for side in shape.split("x")]
            space = dict(SPACES[arguments.device])
            if len(sides) == 1:  # no axis is strided
                space["columns"] = [DEFAULT_COLUMNS[arguments.device]]
            campaign.write_text(Path("configs/fft.yaml").read_text() + f"parameters: {json.dumps(space)}\n")
            batch = max(ELEMENTS[arguments.device] // math.prod(sides), 1)
            settings = [f"--set=shape={[batch, *sides]}", f"--set=axes={list(range(1, len(sides) + 1))}"]
            tune = [arguments.hone, "tune", campaign, "--quiet", "--max-evals", arguments.max_evals]
            subprocess.run([*tune, *device, *settings], check=True)
    merge_winners(arguments.winners, output_of(arguments.hone, "export", "fft", *device))
    return 0


if __name__ == "__main__":
    sys.exit(main())
