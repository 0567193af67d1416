#!/usr/bin/env python3
"""Tunes sum and dot on one device, and puts its winners in configs/sum_winners.json and dot_winners.json.

Other devices keep theirs. The library takes the files in when it is next built.
"""

import argparse
import subprocess
from pathlib import Path

from winners_file import merge_winners

ROOT = Path(__file__).resolve().parents[2]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("device", help="as for hone --device")
    parser.add_argument("--hone", default=ROOT / "build/tools/hone")
    parser.add_argument("--db", default="sum.db")
    parser.add_argument("--max-evals", default="100")
    parser.add_argument("--log2-n", type=int, nargs="+", default=[28])
    parser.add_argument("--precision", nargs="+", default=["single"])
    parser.add_argument("--folder", type=Path, default=ROOT / "configs", help="where the winners files are")
    options = parser.parse_args()

    for routine in ("sum", "dot"):
        for precision in options.precision:
            for log2_n in options.log2_n:
                tune = [options.hone, "tune", ROOT / f"configs/{routine}.yaml", "--db", options.db]
                tune += ["--device", options.device, "--max-evals", options.max_evals]
                subprocess.run([*tune, "--set", f"n={2**log2_n}", "--set", f"precision={precision}"], check=True)
        exported = subprocess.check_output([options.hone, "export", routine, "--db", options.db], text=True)
        merge_winners(options.folder / f"{routine}_winners.json", exported)


if __name__ == "__main__":
    main()
