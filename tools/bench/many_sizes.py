#!/usr/bin/env python3
"""Tunes configs/matmul.yaml at many sizes together, and judges its bundle at sizes that were not tuned.

The peer is another build of Hone, which tunes each of the same sizes alone. Each side starts from empty compiler
caches, and keeps them from one size to the next. The sizes that were left out are then searched in full, and the
configuration that the bundle picks for each is compared with that size's winner.
"""

import argparse
import ctypes
import json
import math
import os
import random
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Any

ROOT = Path(__file__).resolve().parents[2]
CAMPAIGN = ROOT / "configs" / "matmul.yaml"

Size = dict[str, int]


class Variable(ctypes.Structure):
    _fields_ = (("name", ctypes.c_char_p), ("value", ctypes.c_int64))


def random_sizes(count: int, largest: int, source: random.Random) -> list[Size]:
    def side(most: int) -> int:
        return round(math.exp(source.uniform(math.log(64), math.log(most))))

    return [{"m": side(largest), "n": side(largest), "k": side(largest // 2)} for _ in range(count)]


def write_sizes(path: Path, sizes: list[Size]) -> Path:
    path.write_text("m,n,k\n" + "".join("{m},{n},{k}\n".format(**size) for size in sizes))
    return path


def run(hone: str, caches: Path, *words: str | Path) -> Any:
    places = {name: str(caches / name) for name in ("CUDA_CACHE_PATH", "POCL_CACHE_DIR", "XDG_CACHE_HOME")}
    command = [hone, *map(str, words), "--json", "--quiet"]
    return json.loads(subprocess.run(command, env=os.environ | places, stdout=subprocess.PIPE, check=True).stdout)


def queue_on(name: str) -> ctypes.c_void_p:
    opencl = ctypes.CDLL("libOpenCL.so.1")
    opencl.clCreateContext.restype = opencl.clCreateCommandQueue.restype = ctypes.c_void_p
    platforms, devices, text = (ctypes.c_void_p * 16)(), (ctypes.c_void_p * 16)(), ctypes.create_string_buffer(256)
    any_type, name_query = ctypes.c_uint64(0xFFFFFFFF), 0x102B
    opencl.clGetPlatformIDs(len(platforms), platforms, None)
    for platform in filter(None, platforms):
        opencl.clGetDeviceIDs(ctypes.c_void_p(platform), any_type, len(devices), devices, None)
        for device in map(ctypes.c_void_p, filter(None, devices)):
            opencl.clGetDeviceInfo(device, name_query, ctypes.c_size_t(len(text)), text, None)
            if text.value.decode().strip() == name:
                context = ctypes.c_void_p(opencl.clCreateContext(None, 1, ctypes.byref(device), None, None, None))
                return ctypes.c_void_p(opencl.clCreateCommandQueue(context, device, ctypes.c_uint64(0), None))
    raise SystemExit(f"there is no device {name}")


def picks_of(library: str, bundle: Path, device: str, sizes: list[Size]) -> list[Size]:
    """What an application would run, asked through the C API."""
    hone = ctypes.CDLL(library)
    hone.hone_last_error.restype = ctypes.c_char_p
    kernel, choice, picks = ctypes.c_void_p(), ctypes.c_char_p(), []
    has_failed = hone.hone_kernel_open(bytes(bundle), queue_on(device), ctypes.byref(kernel))
    for size in sizes:
        variables = (Variable * len(size))(*(Variable(name.encode(), value) for name, value in size.items()))
        if has_failed or hone.hone_kernel_prepare(kernel, ctypes.c_size_t(len(size)), variables, ctypes.byref(choice)):
            raise SystemExit(hone.hone_last_error().decode())
        values = (choice.value or b"").decode().split(" (")[0].split(", ")
        picks.append({name: int(value) for name, value in (item.split("=") for item in values)})
    hone.hone_kernel_close(kernel)
    return picks


def share_of_winner(tuning: Any, config: Size) -> float:
    """Both times are the search's own."""
    times = {json.dumps(result["config"], sort_keys=True): result.get("time_ms") for result in tuning["results"]}
    best, own = (times[json.dumps(values, sort_keys=True)] for values in (tuning["best"]["config"], config))
    return min(1.0, float(best / own))


def report(what: str, shares: list[float]) -> None:
    print(f"{what}: geometric mean {statistics.geometric_mean(shares):.3f}, least {min(shares):.3f}", flush=True)


def measure(options: argparse.Namespace, folder: Path) -> None:
    source = random.Random(options.seed)
    tuned, left_out = (random_sizes(count, options.largest, source) for count in (options.sizes, options.left_out))
    tune = ["tune", str(CAMPAIGN), f"--device={options.device}"]
    ours, database = folder / "ours", f"--db={folder}/together.db"

    start = time.perf_counter()
    together = run(options.hone, ours, *tune, database, "--sizes", write_sizes(folder / "tuned.csv", tuned))
    seconds = time.perf_counter() - start
    device, tried = together[0]["device"]["name"], sum(len(tuning["results"]) for tuning in together)
    winners = len({str(tuning["best"]["config"]) for tuning in together})
    print(f"{device}: {len(tuned)} sizes together in {seconds:.1f} s; {tried} results, {winners} winners", flush=True)

    if options.peer:
        start, alone = time.perf_counter(), []
        for tuning in together:
            settings = [f"--set={name}={value}" for name, value in tuning["variables"].items()]
            alone.append(run(options.peer, folder / "peer", *tune, f"--db={folder}/alone.db", *settings))
        peer_seconds = time.perf_counter() - start
        print(f"the peer, each alone, in {peer_seconds:.1f} s: the ratio is {seconds / peer_seconds:.3f}")
        shares = [share_of_winner(theirs, own["best"]["config"]) for theirs, own in zip(alone, together, strict=True)]
        report("those winners against the peer's, by the peer's times", shares)

    others = ["--strategy=brute_force", f"--db={folder}/left_out.db", "--sizes"]
    full = run(options.hone, ours, *tune, *others, write_sizes(folder / "left_out.csv", left_out))
    for count in (1, options.max_configs, None):
        limit = [f"--max-configs={count}"] if count else []
        run(options.hone, ours, "export", CAMPAIGN, database, "-o", folder / "matmul.hone", *limit)
        picks = picks_of(options.library, folder / "matmul.hone", device, [tuning["variables"] for tuning in full])
        shares = [share_of_winner(tuning, pick) for tuning, pick in zip(full, picks, strict=True)]
        report(f"{len(full)} sizes left out, {limit[0] if limit else 'the nearest winner'}", shares)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--hone", default=str(ROOT / "build/tools/hone"))
    parser.add_argument("--library", default=str(ROOT / "build/packaging/libhone.so"))
    parser.add_argument("--peer", help="the other build's hone; without it, there is no comparison of times")
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--sizes", type=int, default=32)
    parser.add_argument("--left-out", type=int, default=24)
    parser.add_argument("--largest", type=int, default=4096, help="side of C; sides are log-uniform from 64")
    parser.add_argument("--max-configs", type=int, default=8)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--keep", type=Path, help="a new folder for the databases and the bundle")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        if options.keep:
            options.keep.mkdir(parents=True)
        measure(options, options.keep or Path(temporary))


if __name__ == "__main__":
    main()
