#!/usr/bin/env python3
"""Tunes 2,000 configurations, each a build of its own, and watches the memory and open files of every process."""

import argparse
import json
import os
import subprocess
import tempfile
import time
from collections import defaultdict
from pathlib import Path

CAMPAIGN = """
parameters: {{step: 'range({count})'}}
arguments:
  y: {{type: float, shape: [262144], role: output}}
  x: {{type: float, shape: [262144]}}
kernels:
  - name: copy
    global: [262144]
    local: [64]
    code: |
      kernel void copy(global float* y, global const float* x) {{
          const int i = (get_global_id(0) + step) % 262144;
          y[i] = x[i];
      }}
verify: {{expected: {{y: 'x[i]'}}}}
"""


def family_of(parent: int) -> list[int]:
    lists = Path(f"/proc/{parent}/task").glob("*/children")
    return [parent, *(int(child) for children in lists for child in children.read_text().split())]


def usage_of(process: int) -> tuple[float, int]:
    """Resident MiB and open files."""
    pages = int(Path(f"/proc/{process}/statm").read_text().split()[1])
    return pages * os.sysconf("SC_PAGE_SIZE") / 2**20, len(os.listdir(f"/proc/{process}/fd"))


def watch(hone: subprocess.Popen[bytes]) -> list[dict[int, tuple[float, int]]]:
    samples = []
    while hone.poll() is None:
        try:
            samples.append({process: usage_of(process) for process in family_of(hone.pid)})
        except OSError:
            continue  # a process ended while it was being read
        time.sleep(0.2)
    return samples


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hone", default=str(Path(__file__).resolve().parents[2] / "build" / "tools" / "hone"))
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--count", type=int, default=2000)
    options = parser.parse_args()

    with tempfile.TemporaryDirectory() as name, tempfile.TemporaryFile() as output:
        campaign = Path(name) / "soak.yaml"
        campaign.write_text(CAMPAIGN.format(count=options.count))
        places = {variable: f"{name}/{variable}" for variable in ("CUDA_CACHE_PATH", "POCL_CACHE_DIR", "HONE_DB")}
        command = [options.hone, "tune", str(campaign), f"--device={options.device}", "--json", "--quiet"]
        with subprocess.Popen(command, env=os.environ | places, stdout=output) as hone:
            samples = watch(hone)
        output.seek(0)
        tuning = json.load(output)

    verified = sum(result["verified"] for result in tuning["results"])
    if verified != options.count:
        raise SystemExit(f"only {verified} results are verified")
    workers = {process for sample in samples for process in sample} - {hone.pid}
    print(f"{verified} verified on {tuning['device']['name']}, by {len(workers)} workers in all")
    print("the most that any one process held, in each fifth of the run:")
    for fifth in range(5):
        most: dict[str, tuple[float, int]] = defaultdict(lambda: (0.0, 0))
        for sample in samples[fifth * len(samples) // 5 : (fifth + 1) * len(samples) // 5]:
            for process, (mebibytes, files) in sample.items():
                role = "hone" if process == hone.pid else "worker"
                most[role] = (max(most[role][0], mebibytes), max(most[role][1], files))
        print("  " + "; ".join(f"{role} {size:.0f} MiB, {files} files" for role, (size, files) in most.items()))


if __name__ == "__main__":
    main()
