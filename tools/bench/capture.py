#!/usr/bin/env python3
"""Captures programs that know nothing of Hone, counts the kernels that reproduce, and tunes the costliest.

opencv and pyfai need the PyPI packages opencv-python-headless, pyFAI and pyopencl. clblast needs Debian's
clblast-tests. Where a program gives a work-group size, it is widened as the campaign's comment suggests.
"""

import argparse
import json
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
CLBLAST_ROUTINES = ["xaxpy", "xdot", "xgemv", "xger", "xomatcopy"]


def command_of(subject: str, device: str) -> list[str]:
    if subject == "clblast":
        return ["sh", "-c", " && ".join(f"clblast_test_{name} -q" for name in CLBLAST_ROUTINES)]
    return [sys.executable, str(HERE / "capture_subjects.py"), subject, device]


def capture(hone: Path, command: list[str], folder: Path) -> None:
    alone = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    flags = ["capture", "--json", "--quiet", "-o", str(folder), "--"]
    captured = subprocess.run([hone, *flags, *command], capture_output=True, text=True, check=True)
    (folder / "capture.json").write_text(captured.stdout)
    kernels = json.loads(captured.stdout)["kernels"]
    print(f"{folder.name} on {kernels[0]['device']}: {dict(Counter(kernel['status'] for kernel in kernels))}")
    # With --json, the program's output joins its errors.
    changed = Counter(alone.splitlines()) - Counter(captured.stderr.splitlines())
    print(f"  lines of output that differ under capture: {list(changed)}")
    for kernel in kernels:
        if kernel["status"] != "reproduced":
            print(f"  {kernel['name']}: {kernel['status']}: {kernel['message']}")


def widened(campaign: Path) -> Path:
    text = re.sub(r"(local_\w+: {values: )\[\d+\](.*# try (\[.*?\]))", r"\1\3\2", campaign.read_text())
    campaign.with_name("widened.yaml").write_text(text)
    return campaign.with_name("widened.yaml")


def tune(hone: Path, kernel: dict[str, Any], evaluations: int) -> None:
    flags = ["--json", "--quiet", "--db", ":memory:", "--strategy", "random_sample", "--max-evals", str(evaluations)]
    command = [str(hone), "tune", str(widened(Path(kernel["campaign"]))), "--device", kernel["device"], *flags]
    tuning = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
    own, best = tuning["baseline"], tuning["best"]
    before = own["config"]
    changes = {name: f"{before[name]} -> {value}" for name, value in best["config"].items() if value != before[name]}
    print(
        f"  {kernel['name']}: {own['time_ms'] / best['time_ms']:.2f} times, from {own['time_ms']:.4f} ms, {changes}",
        "tied" if own["config"] in tuning["ties"] else "",
        dict(Counter(result["status"] for result in tuning["results"])),
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subjects", nargs="+", choices=["opencv", "pyfai", "clblast"])
    parser.add_argument("--device", choices=["cpu", "gpu"], default="cpu", help="for OpenCV and pyFAI")
    parser.add_argument("--folder", type=Path, required=True, help="a capture that is there already is used again")
    parser.add_argument("--tune", type=int, default=6, metavar="N", help="how many kernels of each to tune")
    parser.add_argument("--max-evals", type=int, default=10)
    parser.add_argument("--hone", type=Path, default=HERE.parents[1] / "build/tools/hone")
    options = parser.parse_args()
    for subject in options.subjects:
        document = options.folder / subject / "capture.json"
        if not document.exists():
            capture(options.hone, command_of(subject, options.device), document.parent)
        kernels = [kernel for kernel in json.loads(document.read_text())["kernels"] if kernel["status"] == "reproduced"]
        for kernel in kernels[: options.tune]:
            tune(options.hone, kernel, options.max_evals)


if __name__ == "__main__":
    main()
