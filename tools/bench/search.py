#!/usr/bin/env python3
"""Scores Hone's search on recorded spaces, and exits 1 if a figure misses its bound.

FOLDER holds the recordings named below, from the FAIR Benchmark Hub for Auto-Tuning, and
kernel_tuner_scores.csv with the columns space, strategy, score100 and score200.
"""

import argparse
import csv
import gzip
import json
import random
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SCORED = [
    "convolution_A100",
    "convolution_MI250X",
    "dedispersion_A100",
    "dedispersion_W6600",
    "gemm_RTX_2080_Ti",
    "pnpoly_RTX_3090",
]
HELD_OUT = ["convolution_A6000", "convolution_W6600"]
CONVOLUTIONS = SCORED[:2] + HELD_OUT
CLASSICS = ["random_sample", "genetic_algorithm", "diff_evo", "simulated_annealing", "pso", "greedy_ils", "bayes_opt"]

Json = dict[str, Any]


@dataclass
class Bench:
    hone: Path
    folder: Path
    seeds: int
    misses: int = 0

    def path(self, name: str) -> Path:
        return self.folder / f"{name}.json.gz"

    def replay(self, names: list[str], *flags: str, seeds: int | None = None) -> Json:
        files = [str(self.path(name)) for name in names]
        command = [str(self.hone), "replay", *files, "--repeats", str(seeds or self.seeds), "--json", *flags]
        document: Json = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)
        return document

    def show(self, label: str, scores: Json, least: dict[int, float] | None = None) -> None:
        cells = []
        for mark, score in scores.items():
            if mark == "end":
                continue
            cell = f"{mark}: {score['mean']:.3f} +-{score['standard_error']:.3f}"
            if least and int(mark) in least:
                is_met = score["mean"] >= least[int(mark)]
                self.misses += not is_met
                cell += f" ({'meets' if is_met else 'MISSES'} {least[int(mark)]:.3f})"
            cells.append(cell)
        print(f"{label:26}", "  ".join(cells), flush=True)

    def show_each(self, label: str, strategy: Json, least: dict[int, float] | None = None) -> None:
        self.show(label, strategy["scores"], least)
        for recording in strategy["recordings"]:
            self.show("  " + Path(recording["recording"]).name.removesuffix(".json.gz"), recording["scores"])


def score_auto(bench: Bench) -> None:
    bench.show_each("auto", bench.replay(SCORED)["strategies"][0], {25: 0.84, 50: 0.92, 100: 0.975, 200: 0.99})


def score_held_out(bench: Bench) -> None:
    for strategy in bench.replay(HELD_OUT, "--strategy", "auto,random_sample")["strategies"]:
        bench.show_each(f"{strategy['strategy']}, held out", strategy)


def score_in_flight(bench: Bench) -> None:
    document = bench.replay(SCORED, "--jobs", "14", "--score-at", "25,50,100")
    bench.show("auto, 14 in flight", document["strategies"][0]["scores"], {50: 0.955, 100: 0.95})


def score_priors(bench: Bench) -> None:
    document = bench.replay(CONVOLUTIONS, "--others-as-priors", "--score-at", "10,25,50")
    bench.show_each("auto, three priors", document["strategies"][0], {10: 0.92, 25: 0.975})
    bench.show("auto, no priors", bench.replay(CONVOLUTIONS, "--score-at", "10,25")["strategies"][0]["scores"])


def read_times(source: Path) -> tuple[list[str], Json]:
    """The parameters' names, and each record with only their values and its time."""
    with gzip.open(source) as file:
        recording = json.load(file)
    names = recording["tune_params_keys"]
    return names, {key: {name: record[name] for name in [*names, "time"]} for key, record in recording["cache"].items()}


def score_varied_priors(bench: Bench) -> None:
    """A warm start hardly depends on its seed, so each recording is one throw of the dice.

    This makes many problems of each: one value is struck from the space, and the priors get 6% of noise.
    """
    recordings = {name: read_times(bench.path(name)) for name in CONVOLUTIONS}
    names, cache = recordings[CONVOLUTIONS[0]]
    values = {name: sorted({record[name] for record in cache.values()}) for name in names}
    free = [name for name in names if len(values[name]) > 1]
    scores: dict[str, list[Json]] = {name: [] for name in CONVOLUTIONS}
    with tempfile.TemporaryDirectory() as folder:
        for seed in range(bench.seeds):
            dice = random.Random(seed)
            parameter = dice.choice(free)
            struck = dice.choice(values[parameter])
            for name, (_, cache) in recordings.items():
                kept = {key: one for key, one in cache.items() if one[parameter] != struck}
                noisy = {
                    key: one | {"time": one["time"] * dice.lognormvariate(0, 0.06)}
                    for key, one in kept.items()
                    if isinstance(one["time"], float)
                }
                for kind, records in (("true", kept), ("noisy", kept | noisy)):
                    Path(folder, f"{kind}_{name}.json").write_text(
                        json.dumps({"tune_params_keys": names, "cache": records})
                    )
            for name in CONVOLUTIONS:
                priors = [f"--prior={folder}/noisy_{other}.json" for other in CONVOLUTIONS if other != name]
                flags = [f"{folder}/true_{name}.json", *priors, "--score-at=10,25,50", f"--seed={seed}"]
                scores[name].append(bench.replay([], *flags, seeds=1)["scores"])
    groups = {"auto, varied priors": [run for some in scores.values() for run in some]}
    for label, runs in (groups | {"  " + name: some for name, some in scores.items()}).items():
        each = {mark: [run[mark]["mean"] for run in runs] for mark in runs[0]}
        bench.show(
            label,
            {
                mark: {"mean": statistics.mean(some), "standard_error": statistics.stdev(some) / len(some) ** 0.5}
                for mark, some in each.items()
            },
        )


def score_timed(bench: Bench) -> None:
    """At equal time. A budget that is never reached keeps auto from weighing what an evaluation costs."""
    for name in CONVOLUTIONS:
        for label, flags in (("by cost", []), ("by count", ["--max-evals=4000"])):
            scores = bench.replay([name], "--time-limit=60", *flags)["scores"]
            bench.show(f"{name}, {label}", {"60 s": scores["end"]})


def write_shuffled(source: Path, target: Path) -> None:
    """The same space with its times dealt out at random. Reversed times would be easier: they say as much."""
    names, records = read_times(source)
    times = [record["time"] for record in records.values()]
    random.Random(1).shuffle(times)
    cache = {key: record | {"time": time} for (key, record), time in zip(records.items(), times, strict=True)}
    target.write_text(json.dumps({"tune_params_keys": names, "cache": cache}))


def score_misled(bench: Bench) -> None:
    with tempfile.TemporaryDirectory() as folder:
        prior = Path(folder) / "shuffled.json"
        each = []
        for name in SCORED:
            write_shuffled(bench.path(name), prior)
            each.append(bench.replay([name], "--prior", str(prior), "--score-at", "25,50,100")["scores"])
    means = {
        mark: {
            "mean": statistics.mean(scores[mark]["mean"] for scores in each),
            "standard_error": sum(scores[mark]["standard_error"] ** 2 for scores in each) ** 0.5 / len(each),
        }
        for mark in each[0]
    }
    bench.show("auto, shuffled prior", means)


def score_classics(bench: Bench) -> None:
    with (bench.folder / "kernel_tuner_scores.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["space"] in SCORED]
    for strategy in bench.replay(SCORED, "--strategy", ",".join(CLASSICS))["strategies"]:
        theirs = [row for row in rows if row["strategy"] == strategy["strategy"]]
        least = {mark: statistics.mean(float(row[f"score{mark}"]) for row in theirs) - 0.02 for mark in (100, 200)}
        bench.show(strategy["strategy"], strategy["scores"], least)


def time_suggestions(bench: Bench) -> None:
    """The CPU time that a longer run adds, on the recording with the most parameters."""
    for middle, seeds, most_ms in [(200, 10, 5), (2000, 1, 20)]:
        short, long = (
            bench.replay(["gemm_RTX_2080_Ti"], "--max-evals", str(count), seeds=seeds)["cpu_ms"]
            for count in (middle * 3 // 4, middle * 5 // 4)
        )
        each_ms = (long - short) / (middle / 2) / seeds
        bench.misses += each_ms >= most_ms
        print(f"CPU a suggestion at N = {middle}: {each_ms:.2f} ms (at most {most_ms})", flush=True)


PARTS: dict[str, Callable[[Bench], None]] = {
    "auto": score_auto,
    "held-out": score_held_out,
    "in-flight": score_in_flight,
    "priors": score_priors,
    "varied-priors": score_varied_priors,
    "timed": score_timed,
    "misled": score_misled,
    "classics": score_classics,
    "cpu": time_suggestions,
}


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--hone", type=Path, default=Path("build/tools/hone"))
    parser.add_argument("--seeds", type=int, default=100)
    parser.add_argument("--only", choices=list(PARTS), action="append", help="run only this part (repeatable)")
    arguments = parser.parse_args()
    if arguments.seeds < 2:
        parser.error("a standard error needs at least 2 seeds")
    bench = Bench(arguments.hone, arguments.folder, arguments.seeds)
    for part in arguments.only or PARTS:
        PARTS[part](bench)
    return 1 if bench.misses else 0


if __name__ == "__main__":
    sys.exit(main())
