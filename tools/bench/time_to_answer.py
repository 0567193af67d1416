#!/usr/bin/env python3
"""How long Hone and Kernel Tuner take until their winner, in the mean over seeds, is within 2% of the optimum.

`measure` needs the device. It records all of a campaign, and times Kernel Tuner on a sample of it. It then runs Hone
with growing budgets, each run a whole process from empty caches, until the winners are good enough by that recording.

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

from peer_campaigns import BLUR, ROOT, WIDE_GEMM, Config, PeerCampaign
from throughput import find_device, run_cold

CAMPAIGNS = {campaign.path.stem: campaign for campaign in (BLUR, WIDE_GEMM)}
GOAL = 1 / 1.02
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


def read_scores(campaign: PeerCampaign, folder: Path) -> dict[Config, float]:
    """Each configuration's share of the optimum's speed."""
    records = json.loads((folder / "recording.json").read_text())["cache"].values()
    times = {campaign.config_of(record): record["time"] for record in records if isinstance(record["time"], float)}
    best = min(times.values())
    return {config: best / time for config, time in times.items()}


def time_peer(options: argparse.Namespace) -> None:
    """The body of Kernel Tuner's process. Prints the seconds that a configuration takes."""
    campaign = CAMPAIGNS[options.campaign]
    platform, device, _ = find_device(options.device)
    results = campaign.run(
        campaign.make_launch(campaign.size),
        platform=platform,
        device=device,
        strategy="random_sample",
        strategy_options={"max_fevals": options.peer_sample},
    )
    phases = ("compile_time", "verification_time", "benchmark_time")
    print(statistics.mean(sum(result[phase] for phase in phases) for result in results) / 1000)


def measure(options: argparse.Namespace) -> None:
    campaign = CAMPAIGNS[options.campaign]
    options.folder.mkdir(parents=True, exist_ok=True)
    tune = [options.hone, "tune", str(campaign.path), f"--device={options.device}", "--json", "--quiet"]
    database = f"--db={options.folder / 'recording.db'}"
    tuning, seconds = run_cold([*tune, database, "--strategy=brute_force"])
    export = ["export", database, "--format=kernel-tuner", f"--output={options.folder / 'recording.json'}"]
    subprocess.run([options.hone, *export], check=True)
    scores = read_scores(campaign, options.folder)
    device = tuning["device"]["name"]
    print(f"{device}: {len(scores)} of {len(tuning['results'])} configurations verified in {seconds:.1f} s", flush=True)

    flags = [f"--campaign={options.campaign}", f"--device={device}", f"--peer-sample={options.peer_sample}"]
    peer_seconds, _ = run_cold([sys.executable, __file__, "time-peer", str(options.folder), *flags])
    print(f"Kernel Tuner takes {peer_seconds:.3f} s for a configuration", flush=True)

    measured = {"campaign": options.campaign, "peer_seconds": peer_seconds}
    for budget in options.budgets:
        runs = [run_cold([*tune, f"--max-evals={budget}", f"--seed={seed + 1}"]) for seed in range(options.seeds or 10)]
        each = [scores.get(campaign.config_of(tuning["best"]["config"]), 0) for tuning, _ in runs]
        score, seconds = statistics.mean(each), statistics.mean(seconds for _, seconds in runs)
        print(f"Hone, {budget} evaluations: {score:.4f} ({min(each):.3f} at least) in {seconds:.2f} s", flush=True)
        measured |= {"budget": budget, "score": score, "seconds": seconds}
        (options.folder / "measured.json").write_text(json.dumps(measured))
        if score >= GOAL:
            break


def replay_peer(campaign: PeerCampaign, folder: Path, strategy: str, budget: int, seed: int) -> list[float]:
    """The best score after each distinct configuration."""
    import numpy

    random.seed(seed)
    numpy.random.seed(seed)
    with warnings.catch_warnings(), contextlib.redirect_stdout(io.StringIO()):
        warnings.simplefilter("ignore")
        results = campaign.replay(folder / "recording.json", strategy=strategy, strategy_options={"max_fevals": budget})
    scores = read_scores(campaign, folder)
    configs = dict.fromkeys(map(campaign.config_of, results))
    curve = list(itertools.accumulate((scores.get(config, 0) for config in configs), max))
    return (curve + curve[-1:] * budget)[:budget]


def compare(options: argparse.Namespace) -> None:
    measured = json.loads((options.folder / "measured.json").read_text())
    campaign = CAMPAIGNS[measured["campaign"]]
    fewest, best = len(read_scores(campaign, options.folder)), "brute_force"
    with ProcessPoolExecutor() as pool:
        for strategy in STRATEGIES:
            budget, needed = 0, None
            # Some strategies pace themselves by their budget, so each gets the least that does.
            while needed is None and budget < fewest:
                budget = min(max(100, 2 * budget), fewest)
                replay = partial(replay_peer, campaign, options.folder, strategy, budget)
                curves = pool.map(replay, range(options.seeds or 20))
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
    parser.add_argument("--campaign", choices=list(CAMPAIGNS), default="blur", help="to measure")
    parser.add_argument("--hone", default=str(ROOT / "build" / "tools" / "hone"))
    parser.add_argument("--device", default="gpu")
    parser.add_argument("--budgets", type=int, nargs="+", default=[30, 45, 65, 100, 150, 225, 340], help="Hone's")
    parser.add_argument("--seeds", type=int, help="by default 10 for Hone and 20 for Kernel Tuner")
    parser.add_argument("--peer-sample", type=int, default=40, help="time Kernel Tuner on this many configurations")
    options = parser.parse_args()
    parts[options.part](options)


if __name__ == "__main__":
    main()
