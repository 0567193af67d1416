#!/usr/bin/env python3
"""How long Hone and Kernel Tuner take until their winner, in the mean over seeds, is within 2% of the optimum.

`measure` needs the device. It records all of campaigns/blur.yaml, and times Kernel Tuner on a sample of it. It then
runs Hone with growing budgets, each run a whole process from empty caches, until the winners are good enough by
that recording.

`compare` needs no device. It replays each of Kernel Tuner's strategies on the recording, and charges it only for
compiling, verifying and timing, as measured. Needs: pip install kernel_tuner pyopencl
"""

import argparse
import contextlib
import io
import itertools
import json
import random
import statistics
import subprocess
import sys
import warnings
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

from throughput import ROOT, find_device, run_cold

CAMPAIGN = Path(__file__).resolve().parent / "campaigns" / "blur.yaml"
SIZE, SIDE = 4096, 7
GOAL = 1 / 1.02
PARAMETERS = {
    "BLOCK_X": list(range(16, 257, 16)),
    "BLOCK_Y": [1, 2, 4, 8, 16],
    "TILE_X": [1, 2, 3, 4],
    "TILE_Y": [1, 2, 3, 4],
    "STAGED": [0, 1],
    "PADDING": [0, 1],
}
RESTRICTIONS = [
    "32 <= BLOCK_X * BLOCK_Y <= 1024",
    "PADDING <= STAGED",
    "STAGED * 4 * (BLOCK_X * TILE_X + 6 + PADDING) * (BLOCK_Y * TILE_Y + 6) <= 49152",
]
STRATEGIES = [
    "genetic_algorithm",
    "adaptive_tabu_greywolf",
    "hybrid_vndx",
    "pso",
    "diff_evo",
    "simulated_annealing",
    "dual_annealing",
    "greedy_ils",
    "greedy_mls",
    "firefly_algorithm",
    "random_sample",
    "bayes_opt",
]

Json = dict[str, Any]


def key_of(config: Json) -> str:
    return ",".join(str(config[name]) for name in PARAMETERS)


def read_scores(folder: Path) -> dict[str, float]:
    """Each configuration's share of the optimum's speed."""
    records = json.loads((folder / "recording.json").read_text())["cache"].values()
    times = {key_of(record): record["time"] for record in records if isinstance(record["time"], float)}
    best = min(times.values())
    return {key: best / time for key, time in times.items()}


def tune_with_peer(arguments: list[Any], **options: Any) -> list[Json]:
    import kernel_tuner

    results: list[Json] = kernel_tuner.tune_kernel(
        "blur",
        CAMPAIGN.with_suffix(".cl").read_text(),
        (SIZE, SIZE),
        arguments,
        PARAMETERS,
        restrictions=RESTRICTIONS,
        block_size_names=["BLOCK_X", "BLOCK_Y"],
        grid_div_x=["BLOCK_X", "TILE_X"],
        grid_div_y=["BLOCK_Y", "TILE_Y"],
        lang="OpenCL",
        quiet=True,
        **options,
    )[0]
    return results


def time_peer(options: argparse.Namespace) -> None:
    """The body of Kernel Tuner's process. Prints the seconds that a configuration takes."""
    import numpy

    platform, device, _ = find_device(options.device)
    generator = numpy.random.default_rng(1)
    image = generator.random((SIZE + SIDE - 1, SIZE + SIDE - 1), numpy.float32)
    weights = generator.random((SIDE, SIDE), numpy.float32)
    answer = numpy.zeros((SIZE, SIZE), numpy.float32)
    for y, x in itertools.product(range(SIDE), repeat=2):
        answer += weights[y, x] * image[y : y + SIZE, x : x + SIZE]
    results = tune_with_peer(
        [numpy.zeros_like(answer), image, weights, numpy.int32(SIZE)],
        answer=[answer, None, None, None],
        atol=1e-4,
        platform=platform,
        device=device,
        strategy="random_sample",
        strategy_options={"max_fevals": options.peer_sample},
    )
    phases = ("compile_time", "verification_time", "benchmark_time")
    print(statistics.mean(sum(result[phase] for phase in phases) for result in results) / 1000)


def measure(options: argparse.Namespace) -> None:
    options.folder.mkdir(parents=True, exist_ok=True)
    tune = [options.hone, "tune", str(CAMPAIGN), f"--device={options.device}", "--json", "--quiet"]
    database = f"--db={options.folder / 'recording.db'}"
    tuning, seconds = run_cold([*tune, database])
    export = ["export", database, "--format=kernel-tuner", f"--output={options.folder / 'recording.json'}"]
    subprocess.run([options.hone, *export], check=True)
    scores = read_scores(options.folder)
    device = tuning["device"]["name"]
    print(f"{device}: {len(scores)} of {len(tuning['results'])} configurations verified in {seconds:.1f} s", flush=True)

    flags = [f"--device={device}", f"--peer-sample={options.peer_sample}"]
    peer_seconds, _ = run_cold([sys.executable, __file__, "time-peer", str(options.folder), *flags])
    print(f"Kernel Tuner takes {peer_seconds:.3f} s for a configuration", flush=True)

    for budget in options.budgets:
        runs = [run_cold([*tune, f"--max-evals={budget}", f"--seed={seed + 1}"]) for seed in range(options.seeds or 10)]
        each = [scores.get(key_of(tuning["best"]["config"]), 0) for tuning, _ in runs]
        score, seconds = statistics.mean(each), statistics.mean(seconds for _, seconds in runs)
        print(f"Hone, {budget} evaluations: {score:.4f} ({min(each):.3f} at least) in {seconds:.2f} s", flush=True)
        measured = {"peer_seconds": peer_seconds, "budget": budget, "score": score, "seconds": seconds}
        (options.folder / "measured.json").write_text(json.dumps(measured))
        if score >= GOAL:
            break


def replay_peer(folder: Path, strategy: str, budget: int, seed: int) -> list[float]:
    """The best score after each distinct configuration."""
    import numpy

    random.seed(seed)
    numpy.random.seed(seed)
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        results = tune_with_peer(
            [],
            cache=str(folder / "recording.json"),
            simulation_mode=True,
            strategy=strategy,
            strategy_options={"max_fevals": budget},
        )
    scores = read_scores(folder)
    curve = list(itertools.accumulate((scores.get(key, 0) for key in dict.fromkeys(map(key_of, results))), max))
    return (curve + curve[-1:] * budget)[:budget]


def compare(options: argparse.Namespace) -> None:
    measured = json.loads((options.folder / "measured.json").read_text())
    space = len(read_scores(options.folder))
    fewest, best = space, "brute_force"
    with ProcessPoolExecutor() as pool:
        for strategy in STRATEGIES:
            budget, needed = 0, None
            # Some strategies pace themselves by their budget, so each gets the least that does.
            while needed is None and budget < fewest:
                budget = min(max(100, 2 * budget), fewest)
                curves = pool.map(partial(replay_peer, options.folder, strategy, budget), range(options.seeds or 20))
                means = [statistics.mean(scores) for scores in zip(*curves, strict=True)]
                needed = next((count for count, mean in enumerate(means, 1) if mean >= GOAL), None)
            print(f"{strategy}: {needed or f'over {budget}'} evaluations", flush=True)
            if needed:
                fewest, best = needed, strategy
    peer_seconds = fewest * measured["peer_seconds"]
    print(f"Kernel Tuner's best, {best}: {fewest} evaluations in {peer_seconds:.1f} s")
    print(f"Hone: {measured['score']:.4f} after {measured['budget']} evaluations in {measured['seconds']:.2f} s")
    if measured["score"] < GOAL:
        raise SystemExit("Hone did not get within 2%; measure again with larger --budgets")
    print(f"Hone is there {peer_seconds / measured['seconds']:.1f} times sooner")


def main() -> None:
    parts = {"measure": measure, "compare": compare, "time-peer": time_peer}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=list(parts), metavar="{measure,compare}")
    parser.add_argument("folder", type=Path, help="for the recording and the measurements")
    parser.add_argument("--hone", default=str(ROOT / "build" / "tools" / "hone"))
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--budgets", type=int, nargs="+", default=[30, 45, 65, 100, 150, 225, 340], help="Hone's")
    parser.add_argument("--seeds", type=int, help="by default 10 for Hone and 20 for Kernel Tuner")
    parser.add_argument("--peer-sample", type=int, default=40, help="time Kernel Tuner on this many configurations")
    options = parser.parse_args()
    parts[options.part](options)


if __name__ == "__main__":
    main()
