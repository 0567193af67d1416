#!/usr/bin/env python3
"""Writes a Kernel Tuner cache of a million records, and measures the time and memory that importing it takes."""

import argparse
import itertools
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path


def write_cache(path: Path, parameters: int) -> None:
    """Every configuration of some parameters with ten values each."""
    names = [f"p{index}" for index in range(parameters)]
    values = list(range(1, 11))
    header = {"device_name": "D", "kernel_name": "k", "tune_params_keys": names}
    with path.open("w") as file:
        file.write(json.dumps(header | {"tune_params": dict.fromkeys(names, values), "cache": {}})[:-2])
        for place, config in enumerate(itertools.product(values, repeat=parameters)):
            time_ms = 1 + sum((value - 9) ** 2 for value in config) / 50
            record = dict(zip(names, config, strict=True)) | {"time": time_ms}
            file.write(f'{"," if place else ""}\n"{",".join(map(str, config))}": {json.dumps(record)}')
        file.write("}\n}")


def measure(label: str, command: list[str | Path]) -> None:
    started = time.monotonic()
    with subprocess.Popen(command) as process:
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"{label} failed")
    wall, cpu = time.monotonic() - started, usage.ru_utime + usage.ru_stime
    print(f"{label}: {wall:.1f} s, {cpu:.1f} s of CPU, {usage.ru_maxrss * 1024 / 1e6:.0f} MB at most", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hone", type=Path, default=Path(__file__).resolve().parents[2] / "build/tools/hone")
    parser.add_argument("--parameters", type=int, default=6, help="each multiplies the records by ten")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        cache = Path(folder, "cache.json")
        write_cache(cache, arguments.parameters)
        print(f"{10**arguments.parameters} records in {cache.stat().st_size / 1e6:.0f} MB", flush=True)
        for label in ("first import", "same file again"):
            measure(label, [arguments.hone, "import", cache, "--db", Path(folder, "hone.db"), "--quiet"])


if __name__ == "__main__":
    main()
