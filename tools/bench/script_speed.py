#!/usr/bin/env python3
"""Runs one unchanged CUDA script with Hone and with Kernel Tuner, each with empty caches, and compares their times.

Both packages must be installed for this Python. Kernel Tuner then times both winners, in turns.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

SCRIPT = Path(__file__).parent / "scripts/convolution.py"
LAUNCHERS = {"Hone": ["-m", "hone.kernel_tuner"], "Kernel Tuner": []}


def run(tuner: str, *arguments: str) -> tuple[Any, float]:
    """The script's last line, and the seconds that its process took."""
    with tempfile.TemporaryDirectory() as folder:
        caches = {name: f"{folder}/{name}" for name in ("CUDA_CACHE_PATH", "CUPY_CACHE_DIR", "XDG_CACHE_HOME")}
        started = time.perf_counter()
        command = [sys.executable, *LAUNCHERS[tuner], str(SCRIPT.resolve()), *arguments]
        printed = subprocess.check_output(command, cwd=folder, env=os.environ | caches, text=True)
        return json.loads(printed.splitlines()[-1]), time.perf_counter() - started


def main() -> None:
    summaries = []
    for tuner in LAUNCHERS:
        summary, seconds = run(tuner)
        summaries.append(summary | {"process_seconds": seconds})
        print(tuner, summaries[-1], flush=True)
    ours, theirs = summaries
    if ours["timed"] != theirs["timed"]:
        sys.exit("they timed different numbers of configurations")
    for key, what in (("seconds", "its two calls"), ("process_seconds", "the whole process")):
        print(f"Hone ends {what} {theirs[key] / ours[key]:.1f} times sooner", flush=True)
    times, _ = run("Kernel Tuner", json.dumps([ours["winner"], theirs["winner"]] * 2))
    print(f"Hone's winner takes {sum(times[::2]) / sum(times[1::2]):.3f} of the time of Kernel Tuner's: {times}")


if __name__ == "__main__":
    main()
