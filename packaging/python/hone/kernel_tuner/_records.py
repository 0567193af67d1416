"""Hone's outcomes as Kernel Tuner's results."""

import statistics
import sys
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

from hone.kernel_tuner import util

PHASES = ("compile_time", "verification_time", "benchmark_time")


def notice(text: str) -> None:
    print(f"hone: {text}", file=sys.stderr)


def timestamp() -> str:
    return str(datetime.now(UTC))


def marker_of(outcome: Mapping[str, Any]) -> util.ErrorConfig:
    is_build = outcome["status"] == "compile_error" or "uses too much" in outcome["message"]
    return util.CompilationFailedConfig() if is_build else util.RuntimeFailedConfig()


def mark_failed(record: util.Record, marker: util.ErrorConfig, objectives: Iterable[str]) -> util.Record:
    """Kernel Tuner's releases differ in where scripts look for the marker, so it stands in each place."""
    record.pop("times", None)
    record.update(dict.fromkeys(["time", *objectives, "__error__"], marker))
    return record


def record_of(params: util.Params, outcome: Mapping[str, Any]) -> util.Record:
    samples = outcome["samples_ms"]
    times = {"time": statistics.fmean(samples), "times": samples} if samples else {}
    return {**params, **times, **dict(zip(PHASES, outcome["spent_ms"], strict=True))}


def cost_ms(record: util.Record) -> float:
    return float(sum(record.get(phase, 0) for phase in PHASES))


def total_times(results: list[util.Record], spent: Mapping[str, float], is_simulation: bool) -> dict[str, float]:
    """The totals of `env`, short of the overhead. Builds overlap, so a live run divides its wall time instead."""
    totals = {phase: spent[phase.removesuffix("_time")] for phase in (*PHASES, "strategy_time")}
    totals["framework_time"] = max(spent["whole"] - sum(totals.values()), 0)
    for record in results:
        record.update({phase: totals[phase] / len(results) for phase in ("strategy_time", "framework_time")})
    if is_simulation:
        totals.update({phase: sum(record.get(phase, 0) for record in results) for phase in PHASES})
    return {f"total_{phase}": time_ms for phase, time_ms in totals.items()}
