#!/usr/bin/env python3
"""Tunes the ExpDist problems that Hone ships on one device, and puts their winners in the winners file.

The results go to $HONE_DB or hone.db too, where build/tools/bench/expdist finds them without a rebuild.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

from winners_file import merge_winners

# What is worth searching on each kind of device, and the points of each cloud.
SPACES = {
    "gpu": """parameters:
  block_size_x: [16, 32, 64, 128]
  block_size_y: [1, 2, 4, 8]
  tile_size_x: [2, 3, 4, 6, 8]
  tile_size_y: [32, 64, 128, 256]
  reduce_block_size: [256, 1024]
""",
    "cpu": """parameters:
  block_size_x: [1]
  block_size_y: [1]
  tile_size_x: [1, 2, 3, 4]
  tile_size_y: [512, 1024]
  use_shared_mem: [0]
  vector_width: [8, 16]
  reduce_block_size: [1]
""",
}
POINTS = {"gpu": 20000, "cpu": 4096}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", choices=list(SPACES))
    parser.add_argument("--hone", default="build/tools/hone")
    parser.add_argument("--max-evals", default="120", help="for each of 2D and 3D")
    parser.add_argument("--winners", type=Path, default=Path("configs/expdist_winners.json"))
    arguments = parser.parse_args()
    device, points = ["--device", arguments.device], POINTS[arguments.device]

    with tempfile.TemporaryDirectory() as folder:
        campaign = Path(folder) / "expdist.yaml"
        campaign.write_text(Path("configs/expdist.yaml").read_text() + SPACES[arguments.device])
        for dim in (2, 3):
            settings = [f"--set=m={points}", f"--set=n={points}", f"--set=dim={dim}"]
            tune = [arguments.hone, "tune", campaign, "--quiet", "--max-evals", arguments.max_evals]
            subprocess.run([*tune, *device, *settings], check=True)
    export = [arguments.hone, "export", "expdist", *device, f"--set=m={points}", f"--set=n={points}"]
    merge_winners(arguments.winners, subprocess.check_output(export, text=True))
    return 0


if __name__ == "__main__":
    sys.exit(main())
