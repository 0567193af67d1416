"""Kernel Tuner's strategies and their options, as Hone's."""

import random
from collections.abc import Mapping
from typing import Any

from hone.kernel_tuner._records import notice

SAME = (
    "bayes_opt",
    "brute_force",
    "diff_evo",
    "genetic_algorithm",
    "greedy_ils",
    "nsga2",
    "pso",
    "random_sample",
    "simulated_annealing",
)
NEAREST = {
    "adaptive_tabu_greywolf": "pso",
    "basinhopping": "greedy_ils",
    "dual_annealing": "simulated_annealing",
    "firefly_algorithm": "pso",
    "greedy_mls": "greedy_ils",
    "hybrid_vndx": "greedy_ils",
    "minimize": "greedy_ils",
    "mls": "greedy_ils",
    "nsga3": "nsga2",
    "ordered_greedy_mls": "greedy_ils",
    "pyatf_strategies": "auto",
    "skopt": "bayes_opt",
}
# Hone's strategies go on until a bound is reached.
DEFAULT_MAX_FEVALS = 100


def search_settings(strategy: Any, strategy_options: Mapping[str, Any] | None, seed: int | None) -> dict[str, Any]:
    name = strategy or "brute_force"
    if not isinstance(name, str):
        raise NotImplementedError(f"strategy={strategy!r}: Hone takes a strategy by its name, and runs no other")
    if name not in (*SAME, *NEAREST, "auto"):
        raise ValueError(f"there is no strategy '{name}'; there are: auto, {', '.join(sorted([*SAME, *NEAREST]))}")
    options = {key: value for key, value in (strategy_options or {}).items() if value is not None}
    max_evals, seconds, fraction = (options.pop(key, None) for key in ("max_fevals", "time_limit", "fraction"))
    if any(bound is not None and not bound > 0 for bound in (max_evals, seconds, fraction)) or (fraction or 1) > 1:
        raise ValueError("max_fevals and time_limit must be above 0, and fraction above 0 and at most 1")
    if name == "random_sample":
        fraction = None if max_evals else fraction or 0.1
    elif name != "brute_force" and not (max_evals or seconds or fraction):
        max_evals = DEFAULT_MAX_FEVALS

    if name in NEAREST:
        notice(f"Hone has no strategy '{name}', and uses its nearest, '{NEAREST[name]}'")
    # Hone's strategies choose where to start, and never leave the valid configurations.
    unused = [key for key in options if name in NEAREST or key in ("x0", "searchspace_construction_options")]
    unused += ["constraint_aware"] if not options.pop("constraint_aware", True) and name not in NEAREST else []
    if unused:
        notice(f"strategy_options: these have no effect here: {', '.join(unused)}")
    return {
        "strategy": NEAREST.get(name, name),
        "options": {key: value for key, value in options.items() if key not in unused},
        "max_evals": max_evals and int(max_evals),
        "time_limit_seconds": seconds and float(seconds),
        "fraction": fraction and float(fraction),
        "seed": random.SystemRandom().getrandbits(32) if seed is None else seed,
    }
