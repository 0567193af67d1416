#!/usr/bin/env python3
"""Runs one unchanged CUDA script with Hone and with Kernel Tuner, each with empty caches, and compares their times.

Both packages must be installed for this Python. What each run prints goes to a log in the working folder.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SCRIPT = Path(__file__).resolve().parent / "scripts/convolution.py"
LAUNCHERS = {"hone": ["-m", "hone.kernel_tuner"], "kernel_tuner": []}


def run(tuner: str) -> dict[str, Any]:
    log = Path(f"{tuner}.log")
    with tempfile.TemporaryDirectory() as folder, log.open("w") as output:
        caches = {name: f"{folder}/{name}" for name in ("CUDA_CACHE_PATH", "CUPY_CACHE_DIR", "XDG_CACHE_HOME")}
        started = time.perf_counter()
        command = [sys.executable, *LAUNCHERS[tuner], str(SCRIPT)]
        subprocess.run(command, cwd=folder, env=os.environ | caches, stdout=output, check=True)
        seconds = time.perf_counter() - started
    summary: dict[str, Any] = json.loads(log.read_text().splitlines()[-1]) | {"process_seconds": seconds}
    print(tuner, summary | {"times_ms": len(summary["times_ms"])}, flush=True)
    return summary


def main() -> None:
    ours, theirs = map(run, LAUNCHERS)
    if ours["times_ms"].keys() != theirs["times_ms"].keys():
        sys.exit("they timed different configurations")
    for key, what in (("seconds", "the script's two calls"), ("process_seconds", "the whole process")):
        print(f"Hone ends {what} {theirs[key] / ours[key]:.1f} times sooner")
    for tuner, summary in zip(LAUNCHERS, (ours, theirs), strict=True):
        ratio = summary["times_ms"][ours["winner"]] / summary["times_ms"][theirs["winner"]]
        print(f"As {tuner} timed them, Hone's winner takes {ratio:.3f} of the time of Kernel Tuner's")


if __name__ == "__main__":
    main()
