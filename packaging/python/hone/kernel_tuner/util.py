"""The helpers that scripts import from `kernel_tuner.util`."""

import json
import math
import os
import re
import tempfile
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, Self

import numpy as np

Params = Mapping[str, Any]
Record = dict[str, Any]
FileName = str | os.PathLike[str]

default_block_size_names = ["block_size_x", "block_size_y", "block_size_z"]

objective_default_map = dict.fromkeys(["time", "energy", "cost", "loss"], False) | dict.fromkeys(
    ["fitness", "GFLOP/s", "TFLOP/s", "GB/s", "TB/s", "GFLOPS/W", "TFLOPS/W", "GFLOP/J", "TFLOP/J"], True
)

# What an expression can name besides the parameters and Python's built-ins.
EXPRESSION_NAMES = {"np": np, "numpy": np, "math": math, "ceil": math.ceil, "floor": math.floor}


class ErrorConfig(str):
    """Marks a configuration that has no time. As text, it is its class's name."""

    def __new__(cls, _: str = "") -> Self:
        return super().__new__(cls, cls.__name__)

    def __repr__(self) -> str:
        return type(self).__name__


class InvalidConfig(ErrorConfig):
    pass


class CompilationFailedConfig(ErrorConfig):
    pass


class RuntimeFailedConfig(ErrorConfig):
    pass


class NpEncoder(json.JSONEncoder):
    def default(self, o: Any) -> Any:
        return o.tolist() if isinstance(o, np.ndarray | np.generic) else super().default(o)


def has_failed(record: Params) -> bool:
    return "__error__" in record or isinstance(record.get("time"), ErrorConfig)


def get_objective_defaults(objective: str | None, objective_higher_is_better: bool | None) -> tuple[str, bool]:
    name = objective or "time"
    if objective_higher_is_better is None and name not in objective_default_map:
        raise ValueError(f"the objective '{name}' needs objective_higher_is_better")
    return name, objective_default_map[name] if objective_higher_is_better is None else objective_higher_is_better


def get_best_config(results: Sequence[Record], objective: str, objective_higher_is_better: bool = False) -> Record:
    sign = -1 if objective_higher_is_better else 1
    ranked = [record for record in results if not has_failed(record) and not math.isnan(record[objective])]
    return min(ranked, key=lambda record: sign * record[objective]) if ranked else results[0]


def get_pareto_results(
    results: Sequence[Record],
    objectives: Sequence[str],
    objective_higher_is_better: Sequence[bool],
    mark_optima: bool = True,
) -> list[Record]:
    good = [record for record in results if not has_failed(record)]
    signs = np.where(objective_higher_is_better, -1, 1)
    costs = np.array([signs * [record[name] for name in objectives] for record in good])
    front = [
        record
        for record, own in zip(good, costs, strict=True)
        if not np.any(np.all(costs <= own, axis=1) & np.any(costs < own, axis=1))
    ]
    for record in front if mark_optima else ():
        record["optimal"] = True
    return front


def get_config_string(params: Params, keys: Collection[str] | None = None, units: Params | None = None) -> str:
    def spell(name: str, value: object) -> str:
        unit = "" if isinstance(value, ErrorConfig) else (units or {}).get(name, "")
        return f"{name}={value:.3f}{unit}" if isinstance(value, float) else f"{name}={value}{unit}"

    return ", ".join(spell(name, value) for name, value in params.items() if not keys or name in keys)


def get_instance_string(params: Params) -> str:
    return "_".join(map(str, params.values()))


def replace_param_occurrences(string: str, params: Params) -> str:
    return re.sub(r"\w+", lambda word: str(params.get(word[0], word[0])), string)


def value_of(given: Any, params: Params) -> Any:
    """Of a function of the parameters, an expression in them, or a plain value."""
    if isinstance(given, str):
        return eval(replace_param_occurrences(given, params), dict(EXPRESSION_NAMES))
    return given(params) if callable(given) else given


def process_metrics(params: Record, metrics: Params | None) -> Record:
    """Adds the metrics in order, so that each can read those before it."""
    for name, metric in (metrics or {}).items():
        params[name] = value_of(metric, params)
    return params


def get_thread_block_dimensions(params: Params, block_size_names: Sequence[str] | None = None) -> tuple[int, ...]:
    names = complete_block_size_names(block_size_names)
    return tuple(int(params.get(name, default)) for name, default in zip(names, (256, 1, 1), strict=True))


def complete_block_size_names(names: Sequence[str] | None) -> list[str]:
    if isinstance(names, str) or len(names or ()) > 3:
        raise ValueError(f"block_size_names must be a list of at most 3 names, not {names!r}")
    return [*(names or ()), *default_block_size_names[len(names or ()) :]]


def get_problem_size(problem_size: Any, params: Params) -> list[int]:
    sides = problem_size(params) if callable(problem_size) else problem_size
    sides = list(sides) if np.iterable(sides) and not isinstance(sides, str) else [sides]
    if len(sides) > 3 or not all(isinstance(side, str | int | np.integer) for side in sides):
        raise TypeError(f"problem_size must give at most 3 integers or expressions, not {sides}")
    return [int(value_of(side, params)) for side in sides] + [1] * (3 - len(sides))


def get_grid_dimensions(
    current_problem_size: Sequence[int], params: Params, grid_div: Sequence[Any], block_size_names: Sequence[str] | None
) -> tuple[int, ...]:
    def product_of(divisor: Any) -> Any:
        if isinstance(divisor, str):
            return int(value_of(divisor, params))
        return math.prod(map(product_of, divisor)) if np.iterable(divisor) else value_of(divisor, params)

    divisors = [
        params.get(name, 1) if divisor is None else product_of(divisor)
        for name, divisor in zip(complete_block_size_names(block_size_names), grid_div, strict=True)
    ]
    return tuple(math.ceil(side / divisor) for side, divisor in zip(current_problem_size, divisors, strict=True))


def setup_block_and_grid(
    problem_size: Any, grid_div: Sequence[Any], params: Params, block_size_names: Sequence[str] | None = None
) -> tuple[tuple[int, ...], tuple[int, ...]]:
    grid = get_grid_dimensions(get_problem_size(problem_size, params), params, grid_div, block_size_names)
    return get_thread_block_dimensions(params, block_size_names), grid


def check_restrictions(restrictions: Any, params: Params, verbose: bool = False) -> bool:
    from hone.kernel_tuner._space import rules_of

    broken = [text for text, _, holds in rules_of(restrictions, params) if not holds(dict(params))]
    if broken and verbose:
        print(f"{get_config_string(params)} breaks the restriction {broken[0]}")
    return not broken


def looks_like_a_filename(kernel_source: object) -> bool:
    return isinstance(kernel_source, str) and re.fullmatch(r"[^(){};\n]*\.\w+", kernel_source) is not None


def get_kernel_string(kernel_source: FileName | Callable[[Any], str], params: Params | None = None) -> str:
    if callable(kernel_source):
        return kernel_source(params)
    if isinstance(kernel_source, str) and not looks_like_a_filename(kernel_source):
        return kernel_source
    return Path(kernel_source).read_text(encoding="utf-8-sig", errors="replace")


def detect_language(kernel_string: str) -> str:
    if "__global__" in kernel_string:
        return "CUDA"
    return "OpenCL" if re.search(r"__kernel|\bkernel\s+void\b", kernel_string) else "C"


def read_file(filename: FileName) -> str | None:
    return Path(filename).read_text(encoding="utf-8") if os.path.isfile(filename) else None


def write_file(filename: FileName, string: str) -> None:
    Path(filename).write_text(string, encoding="utf-8")


def get_temp_filename(suffix: str | None = None) -> str:
    with tempfile.NamedTemporaryFile(prefix="temp_", suffix=suffix, dir=os.getcwd(), delete=False) as file:
        return file.name


def delete_temp_file(filename: FileName) -> None:
    Path(filename).unlink(missing_ok=True)


def read_cache(cachefile: FileName, open_cache: bool = True) -> dict[str, Any]:
    """Also reads a file whose run was cut short. It never changes the file, whatever `open_cache` is."""
    text = Path(cachefile).read_text(encoding="utf-8-sig").rstrip()
    # Until its run ends, a file lacks two braces, and its last line may be half a record.
    for whole in (text, text.rstrip(",") + "}}", text.rpartition("\n")[0].rstrip(",") + "}}"):
        try:
            document = json.loads(whole)
        except json.JSONDecodeError:
            continue
        if isinstance(document, dict) and isinstance(document.get("cache"), dict):
            _revive_markers(document["cache"].values())
            return document
    raise ValueError(f"{cachefile} is not a cache file of Kernel Tuner's, or is damaged before its last line")


def _revive_markers(records: Iterable[Record]) -> None:
    kinds: list[type[ErrorConfig]] = [ErrorConfig, *ErrorConfig.__subclasses__()]
    markers = {kind.__name__: kind() for kind in kinds}
    for record in records:
        for name, value in list(record.items()):
            if isinstance(value, str) and value in markers:
                record[name] = record["__error__"] = markers[value]
