#!/usr/bin/env python3
"""Tunes configs/tiled_gemm.yaml with Hone and with Kernel Tuner, and compares their speed and their winners.

Both try the same configurations, verify each, and start from empty compiler caches. Hone is charged for its
whole process; Kernel Tuner only for tune_kernel, not for starting Python or computing its reference. The
winners are then measured again, interleaved, by neither tuner. Needs: pip install kernel_tuner pyopencl
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from typing import Any

from peer_campaigns import ROOT, TILED_GEMM, Config, gemm_restrictions, matrices


@dataclass
class Run:
    seconds: float
    verified: set[Config]
    winner: Config
    detail: str

    @property
    def rate(self) -> float:
        return len(self.verified) / self.seconds


def run_cold(command: list[str]) -> tuple[Any, float]:
    """Runs a command with empty caches and a new database. Gives the JSON that it prints last, and its time."""
    with tempfile.TemporaryDirectory() as folder:
        places = {
            name: f"{folder}/{name}" for name in ("CUDA_CACHE_PATH", "POCL_CACHE_DIR", "XDG_CACHE_HOME", "HONE_DB")
        }
        start = time.perf_counter()
        output = subprocess.run(command, env=os.environ | places, stdout=subprocess.PIPE, text=True, check=True).stdout
        return json.loads(output.splitlines()[-1]), time.perf_counter() - start


def run_hone(options: argparse.Namespace) -> tuple[Run, str]:
    command = [options.hone, "tune", str(TILED_GEMM.path), f"--set=size={options.size}", f"--device={options.device}"]
    tuning, seconds = run_cold([*command, "--json", "--quiet"])
    verified = {TILED_GEMM.config_of(result["config"]) for result in tuning["results"] if result["verified"]}
    detail = ", ".join(f"{phase} {ms / 1000:.1f} s" for phase, ms in tuning["time_spent_ms"].items())
    return Run(seconds, verified, TILED_GEMM.config_of(tuning["best"]["config"]), detail), tuning["device"]["name"]


def find_device(name: str) -> tuple[int, int, Any]:
    import pyopencl

    for platform_index, platform in enumerate(pyopencl.get_platforms()):
        for device_index, device in enumerate(platform.get_devices()):
            if device.name.strip() == name:
                return platform_index, device_index, device
    raise SystemExit(f"pyopencl does not see {name}")


def be_peer(options: argparse.Namespace) -> None:
    """The body of Kernel Tuner's process."""
    import kernel_tuner  # noqa: F401 (before the clock starts)

    platform, index, device = find_device(options.peer_on)
    campaign = replace(TILED_GEMM, size=options.size, restrictions=gemm_restrictions(64, device.local_mem_size))
    launch = campaign.make_launch(campaign.size)
    sample = {"strategy": "random_sample", "strategy_options": {"max_fevals": options.peer_sample}}
    start = time.perf_counter()
    results = campaign.run(launch, platform=platform, device=index, **(sample if options.peer_sample else {}))
    seconds = time.perf_counter() - start
    good = sorted((result for result in results if isinstance(result.get("time"), float)), key=lambda one: one["time"])
    phases = ("compile_time", "verification_time", "benchmark_time")
    detail = ", ".join(f"{phase} {sum(result[phase] for result in results) / 1000:.1f} s" for phase in phases)
    configs = [campaign.config_of(result) for result in good]
    print(json.dumps({"seconds": seconds, "configs": configs, "detail": detail}))


def run_peer(options: argparse.Namespace, device_name: str) -> Run:
    flags = [f"--size={options.size}", f"--peer-sample={options.peer_sample}", f"--peer-on={device_name}"]
    peer, _ = run_cold([sys.executable, __file__, *flags])
    configs = [tuple(config) for config in peer["configs"]]
    return Run(peer["seconds"], set(configs), configs[0], peer["detail"])


def measure_again(configs: set[Config], size: int, device_name: str) -> dict[Config, float]:
    """The median of 101 interleaved runs of each, in milliseconds."""
    import numpy
    import pyopencl

    context = pyopencl.Context([find_device(device_name)[2]])
    queue = pyopencl.CommandQueue(context, properties=pyopencl.command_queue_properties.PROFILING_ENABLE)
    a, b = matrices(size)
    buffers = [pyopencl.Buffer(context, pyopencl.mem_flags.COPY_HOST_PTR, hostbuf=matrix) for matrix in (a, b, a)]
    source = TILED_GEMM.source.read_text()
    kernels = {}
    for config in configs:
        defines = [f"-D{name}={value}" for name, value in zip(TILED_GEMM.parameters, config, strict=True)]
        kernels[config] = pyopencl.Kernel(pyopencl.Program(context, source).build(defines), "tiled_gemm")
    samples: dict[Config, list[float]] = {config: [] for config in configs}
    for _ in range(101):
        for config, kernel in kernels.items():
            bm, bn, _, tm, tn, _ = config
            items = bm * bn // (tm * tn)
            event = kernel(queue, (size // bn * items, size // bm), (items, 1), numpy.int32(size), *buffers)
            event.wait()
            samples[config].append((event.profile.end - event.profile.start) / 1e6)
    return {config: statistics.median(times) for config, times in samples.items()}


def describe(name: str, run: Run) -> None:
    print(
        f"{name}: {len(run.verified)} verified in {run.seconds:.1f} s, {run.rate:.2f} a second ({run.detail})",
        flush=True,
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hone", default=str(ROOT / "build" / "tools" / "hone"))
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--size", type=int, default=TILED_GEMM.size, help="256 suits a CPU")
    parser.add_argument("--runs", type=int, default=5, help="of Hone")
    parser.add_argument("--peer-sample", type=int, default=0, help="time Kernel Tuner on this many configurations")
    parser.add_argument("--peer-on", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.peer_on:
        be_peer(options)
        return

    runs = []
    for _ in range(options.runs):
        run, device_name = run_hone(options)
        describe(f"Hone on {device_name}", run)
        runs.append(run)
    peer = run_peer(options, device_name)
    describe("Kernel Tuner", peer)
    if not options.peer_sample and any(run.verified != peer.verified for run in runs):
        print(f"the tuners disagree on {len(runs[0].verified ^ peer.verified)} configurations")

    times = measure_again({run.winner for run in [*runs, peer]}, options.size, device_name)
    for name, run in [*(("Hone", run) for run in runs), ("Kernel Tuner", peer)]:
        values = dict(zip(TILED_GEMM.parameters, run.winner, strict=True))
        print(f"{name}'s winner {values}: {times[run.winner]:.4f} ms")
    ratios = sorted(run.rate / peer.rate for run in runs)
    ours = [times[run.winner] for run in runs]
    print(f"throughput: {statistics.median(ratios):.2f} times Kernel Tuner's ({ratios[0]:.2f} to {ratios[-1]:.2f})")
    print(f"Hone's slowest winner takes {max(ours) / times[peer.winner]:.4f} of the time of Kernel Tuner's")
    print(f"Hone's winners lie within {100 * (max(ours) / min(ours) - 1):.2f}% of one another")


if __name__ == "__main__":
    main()
