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
from dataclasses import dataclass
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CAMPAIGN = ROOT / "configs" / "tiled_gemm.yaml"
SOURCE = CAMPAIGN.with_suffix(".cl")
NAMES = ("BM", "BN", "BK", "TM", "TN", "UNROLL")

Config = tuple[int, ...]


@dataclass
class Run:
    seconds: float
    verified: set[Config]
    winner: Config
    detail: str

    @property
    def rate(self) -> float:
        return len(self.verified) / self.seconds


def config_of(values: dict[str, Any]) -> Config:
    return tuple(int(values[name]) for name in NAMES)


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
    command = [options.hone, "tune", str(CAMPAIGN), f"--set=size={options.size}", f"--device={options.device}"]
    tuning, seconds = run_cold([*command, "--json", "--quiet"])
    verified = {config_of(result["config"]) for result in tuning["results"] if result["verified"]}
    detail = ", ".join(f"{phase} {ms / 1000:.1f} s" for phase, ms in tuning["time_spent_ms"].items())
    return Run(seconds, verified, config_of(tuning["best"]["config"]), detail), tuning["device"]["name"]


def find_device(name: str) -> tuple[int, int, Any]:
    import pyopencl

    for platform_index, platform in enumerate(pyopencl.get_platforms()):
        for device_index, device in enumerate(platform.get_devices()):
            if device.name.strip() == name:
                return platform_index, device_index, device
    raise SystemExit(f"pyopencl does not see {name}")


def matrices(size: int) -> list[Any]:
    import numpy

    generator = numpy.random.default_rng(1)
    return [generator.uniform(-1, 1, (size, size)).astype(numpy.float32) for _ in range(2)]


def be_peer(options: argparse.Namespace) -> None:
    """The body of Kernel Tuner's process."""
    import kernel_tuner
    import numpy

    platform, index, device = find_device(options.peer_on)
    a, b = matrices(options.size)
    answer = a.T @ b
    parameters = {
        "BM": [64, 128, 256],
        "BN": [64, 128, 256],
        "BK": [8, 16],
        "TM": [4, 8, 16],
        "TN": [4, 8, 16],
        "UNROLL": [1, 2, 4, 8, 16],
        "items": [64, 128, 256],
    }
    restrictions = [
        "items * TM * TN == BM * BN",
        "BN // TN % 8 == 0",
        "BK * BM % (4 * items) == 0 and BK * BN % (4 * items) == 0",
        "UNROLL <= BK",
        f"8 * BK * (BM + BN) <= {device.local_mem_size}",
    ]
    sample = {"strategy": "random_sample", "strategy_options": {"max_fevals": options.peer_sample}}
    start = time.perf_counter()
    results, _ = kernel_tuner.tune_kernel(
        "tiled_gemm",
        SOURCE.read_text(),
        (options.size, options.size),
        [numpy.int32(options.size), a, b, numpy.zeros_like(a)],
        parameters,
        restrictions=restrictions,
        block_size_names=["items"],
        grid_div_x=["BN"],
        grid_div_y=["BM"],
        answer=[None, None, None, answer],
        atol=1e-2,
        lang="OpenCL",
        platform=platform,
        device=index,
        quiet=True,
        **(sample if options.peer_sample else {}),
    )
    seconds = time.perf_counter() - start
    good = sorted((result for result in results if isinstance(result.get("time"), float)), key=lambda one: one["time"])
    phases = ("compile_time", "verification_time", "benchmark_time")
    detail = ", ".join(f"{phase} {sum(result[phase] for result in results) / 1000:.1f} s" for phase in phases)
    print(json.dumps({"seconds": seconds, "configs": [config_of(result) for result in good], "detail": detail}))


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
    kernels = {}
    for config in configs:
        defines = [f"-D{name}={value}" for name, value in zip(NAMES, config, strict=True)]
        kernels[config] = pyopencl.Kernel(pyopencl.Program(context, SOURCE.read_text()).build(defines), "tiled_gemm")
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
    parser.add_argument("--size", type=int, default=4096, help="256 suits a CPU")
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
        print(f"{name}'s winner {dict(zip(NAMES, run.winner, strict=True))}: {times[run.winner]:.4f} ms")
    ratios = sorted(run.rate / peer.rate for run in runs)
    ours = [times[run.winner] for run in runs]
    print(f"throughput: {statistics.median(ratios):.2f} times Kernel Tuner's ({ratios[0]:.2f} to {ratios[-1]:.2f})")
    print(f"Hone's slowest winner takes {max(ours) / times[peer.winner]:.4f} of the time of Kernel Tuner's")
    print(f"Hone's winners lie within {100 * (max(ours) / min(ours) - 1):.2f}% of one another")


if __name__ == "__main__":
    main()
