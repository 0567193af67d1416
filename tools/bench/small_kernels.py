#!/usr/bin/env python3
"""Tunes 500 configurations of a small kernel with two builds of Hone in turn, from empty compiler caches.

Each is charged for its whole process. Each must find its own hone-worker, so leave HONE_WORKER unset.
"""

import argparse
import statistics

from peer_campaigns import CAMPAIGN_FOLDER, ROOT
from throughput import run_cold


def rate_of(hone: str, flags: list[str]) -> float:
    tuning, seconds = run_cold([hone, "tune", *flags, "--json", "--quiet"])
    verified = sum(result["verified"] for result in tuning["results"])
    print(f"{hone} on {tuning['device']['name']}: {verified} verified in {seconds:.2f} s", flush=True)
    return float(verified / seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("baseline", help="the hone to compare with")
    parser.add_argument("--hone", default=str(ROOT / "build" / "tools" / "hone"))
    parser.add_argument("--campaign", default=str(CAMPAIGN_FOLDER / "smooth.yaml"), help="another to compare them on")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--runs", type=int, default=3, help="of each")
    options = parser.parse_args()
    flags = [options.campaign, f"--device={options.device}"]
    ratios = sorted(rate_of(options.hone, flags) / rate_of(options.baseline, flags) for _ in range(options.runs))
    print(f"{statistics.median(ratios):.2f} times the baseline's rate ({ratios[0]:.2f} to {ratios[-1]:.2f})")


if __name__ == "__main__":
    main()
