"""tune_kernel and run_kernel, with Kernel Tuner's arguments in its order."""

import platform as system
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from hone._results import Device
from hone.kernel_tuner import util
from hone.kernel_tuner._cache import Cache
from hone.kernel_tuner._kernel import Kernel
from hone.kernel_tuner._records import cost_ms, notice, total_times
from hone.kernel_tuner._script import Run, Search, find_device, workers_of
from hone.kernel_tuner._strategies import search_settings
from hone.kernel_tuner.core import KernelSource


class Options(dict[str, Any]):
    """A dict whose items are attributes too."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(name)
        return self[name]


# The names of tune_kernel's arguments, as SequentialRunner takes them.
_kernel_options = Options.fromkeys(
    [
        *("kernel_name", "kernel_source", "lang", "problem_size", "arguments", "defines", "block_size_names"),
        *("grid_div_x", "grid_div_y", "grid_div_z", "smem_args", "cmem_args", "texmem_args"),
    ]
)
_tuning_options = Options.fromkeys(
    [
        *("tune_params", "restrictions", "answer", "atol", "verify", "strategy", "strategy_options", "iterations"),
        *("objective", "objective_higher_is_better", "verbose", "cache", "metrics", "simulation_mode", "observers"),
    ]
)
_device_options = Options.fromkeys(["device", "platform", "quiet", "compiler", "compiler_options"])


def _goals_of(objective: Any, is_higher: Any, objectives: Mapping[str, bool] | None) -> dict[str, bool]:
    if objectives:
        return dict(objectives)
    names = objective if isinstance(objective, list) else [objective]
    directions = is_higher if isinstance(is_higher, list) else [is_higher] * len(names)
    return dict(util.get_objective_defaults(*goal) for goal in zip(names, directions, strict=True))


def _check_tuning(given: Mapping[str, Any]) -> None:
    for name in given["tune_params"]:
        if name in ("time", "grid_size_x", "grid_size_y", "grid_size_z"):
            raise ValueError(f"'{name}' cannot name a tunable parameter")
        if name.startswith(("nvml_", "tegra_", "cuda_sm_percentage")) and not given["simulation_mode"]:
            raise NotImplementedError(f"tune_params['{name}']: Hone changes no clock or other setting of a device")
    if not isinstance(given["metrics"] or {}, Mapping):
        raise ValueError("metrics must be a dict of expressions or functions")
    if given["parallel"]:
        notice("parallel: Hone always builds on all cores, and times a script on its one device")


def _note_log(level: int | None) -> None:
    if level:
        notice("log: Hone writes no log file; a failed result has its cause under 'hone_error'")


def _environment_of(device: Device) -> dict[str, Any]:
    if device.backend == "host":
        return {"device_name": system.processor(), "CC Version": device.driver}
    if device.backend == "opencl":
        versions = {"device_version": device.version, "driver_version": device.driver}
        return {"device_name": device.name, "platform_name": device.platform, **versions}
    major, minor = map(int, device.version.removeprefix("CUDA ").split("."))
    return {
        "device_name": device.name,
        "cuda_version": 1000 * major + 10 * minor,
        "compute_capability": str(device.compute_capability),
        "device_properties": vars(device),
    }


def tune_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    tune_params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    restrictions: Any = None,
    answer: Sequence[Any] | None = None,
    atol: float = 1e-6,
    verify: Callable[..., object] | None = None,
    verbose: bool = False,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Mapping[str, Any] | None = None,
    compiler: str | None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    log: int | None = None,
    iterations: int = 7,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    strategy: str | None = None,
    strategy_options: Mapping[str, Any] | None = None,
    cache: util.FileName | None = None,
    metrics: Mapping[str, Any] | None = None,
    simulation_mode: bool = False,
    parallel: int | None = None,
    observers: Sequence[Any] | None = None,
    objective: str | list[str] | None = None,
    objective_higher_is_better: bool | list[bool] | None = None,
    objectives: Mapping[str, bool] | None = None,
    seed: int | None = None,
    *,
    run_seconds: float | None = None,
) -> tuple[list[util.Record], dict[str, Any]]:
    """Returns a dict for each configuration that was tried, and one that describes the run.

    `run_seconds` is Hone's own: how long one launch may take. By default that adapts to the times seen.
    """
    given, started = dict(locals()), time.perf_counter()
    _check_tuning(given)
    _note_log(log)
    if block_size_names is None:
        spelt = {name.lower(): name for name in tune_params}
        given["block_size_names"] = [spelt.get(name, name) for name in util.default_block_size_names]
    goals = _goals_of(objective, objective_higher_is_better, objectives)
    settings = search_settings(strategy, strategy_options, seed)
    kernel = None if simulation_mode else Kernel(KernelSource(kernel_name, kernel_source, lang, defines), given)

    with ExitStack() as stack:
        workers = stack.enter_context(workers_of(kernel.backend if kernel else "opencl"))
        chosen = find_device(workers, platform, device) if kernel else None
        env: dict[str, Any] = {}
        if chosen is not None:
            env = _environment_of(chosen) | {"iterations": iterations, "compiler_options": compiler_options}
        header = {
            "device_name": env.get("device_name"),
            "kernel_name": kernel_name,
            "problem_size": "callable" if callable(problem_size) else problem_size,
            "tune_params_keys": list(tune_params),
            "tune_params": dict(tune_params),
            "objective": list(goals),
        }
        stored = stack.enter_context(closing(Cache(cache, header, bool(simulation_mode))))
        env["device_name"] = stored.header.get("device_name")
        if not quiet:
            print(f"Using: {chosen.name}" if chosen else f"Simulating: {env['device_name']}")
        search = Search(given, goals, stored, kernel, chosen)
        settings |= {"wants_outputs": search.wants_outputs, "is_observed": search.observers.watch_runs}
        spent = workers.search(search.problem(), settings, search)

    results = search.results(in_order_of_space=settings["strategy"] == "brute_force")
    best = search.best(results)
    env["best_config"] = best[0] if len(goals) == 1 else best
    for record in best if len(goals) > 1 else ():
        record["optimal"] = True
    if not quiet:
        print(f"\nBest by {' and '.join(goals)}:", *map(search.spell, best), sep="\n")
    if simulation_mode:
        env |= {"simulation": True, "simulated_time": sum(map(cost_ms, results))}
    totals = total_times(results, spent, bool(simulation_mode))
    whole_ms = 1000 * (time.perf_counter() - started) + env.get("simulated_time", 0)
    return results, env | totals | {"overhead_time": whole_ms - sum(totals.values())}


def tune_cache(
    cache_path: util.FileName, restrictions: Sequence[Any] | None = None, **options: Any
) -> tuple[list[util.Record], dict[str, Any]]:
    """Simulates a search of the configurations that have a time in a cache file."""
    stored = util.read_cache(cache_path)
    names = stored["tune_params_keys"]
    timed = [record for record in stored["cache"].values() if not util.has_failed(record)]
    known = {tuple(str(record[name]) for name in names) for record in timed}
    problem = {key: stored[key] for key in ("kernel_name", "problem_size", "tune_params")}
    rules = [(lambda *values: tuple(map(str, values)) in known, names), *(restrictions or ())]
    given = {"kernel_source": "", "arguments": [], **problem, **options}
    return tune_kernel(**given, restrictions=rules, cache=cache_path, simulation_mode=True)


def run_kernel(
    kernel_name: str,
    kernel_source: Any,
    problem_size: Any,
    arguments: Sequence[Any],
    params: Mapping[str, Any],
    grid_div_x: Any = None,
    grid_div_y: Any = None,
    grid_div_z: Any = None,
    lang: str | None = None,
    device: int = 0,
    platform: int = 0,
    smem_args: Mapping[str, Any] | None = None,
    cmem_args: Mapping[str, Any] | None = None,
    texmem_args: Mapping[str, Any] | None = None,
    compiler: str | None = None,
    compiler_options: Sequence[str] | None = None,
    defines: Mapping[str, Any] | None = None,
    block_size_names: Sequence[str] | None = None,
    quiet: bool = False,
    log: int | None = None,
    *,
    run_seconds: float = 3600,
) -> list[Any]:
    """Runs one configuration once, and returns each argument as the kernel left it."""
    given = dict(locals())
    _note_log(log)
    kernel = Kernel(KernelSource(kernel_name, kernel_source, lang, defines), given)
    run = Run(kernel, params)
    with workers_of(kernel.backend) as workers:
        chosen = find_device(workers, platform, device)
        if not quiet:
            print(f"Using: {chosen.name}")
        outcome = workers.run(run.problem(chosen, run_seconds), run)
    print(outcome["printed"], end="")
    if outcome["status"] != "ok":
        raise RuntimeError(f"{kernel_name}: {outcome['status']}: {outcome['message']}")
    results = kernel.arguments.results(outcome["outputs"])
    # Kernel Tuner gives a host function the script's own arrays, and scripts read its results there.
    for given_array, result in zip(arguments, results.values(), strict=True) if kernel.backend == "host" else ():
        if isinstance(given_array, np.ndarray) and given_array.flags.writeable:
            given_array[...] = result
    return list(results.values())
