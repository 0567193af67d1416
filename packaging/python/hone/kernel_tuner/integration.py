"""Files of near-best configurations by device and size, and the C header that is made from one."""

import json
import os
import re
from collections import defaultdict
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from hone.kernel_tuner import util


def _device_key(name: str) -> str:
    return re.sub(r"[^A-Za-z0-9]+", "_", name.strip())


def _size_key(problem_size: Any) -> str:
    return "x".join(map(str, problem_size)) if isinstance(problem_size, list | tuple) else str(problem_size)


class TuneResults:
    def __init__(self, results_filename: util.FileName) -> None:
        if not os.path.isfile(results_filename):
            raise ValueError(f"there is no results file {results_filename}")
        self.meta: dict[str, Any] = json.loads(Path(results_filename).read_text(encoding="utf-8-sig"))
        if not isinstance(self.meta, dict) or self.meta.get("version_number") != "1.0":
            raise ValueError(f"{results_filename} is not a file that store_results wrote")
        self.data: list[util.Record] = self.meta.pop("data")
        self.objective: str = self.meta["objective"]
        self.objective_higher_is_better: bool = self.meta.get("objective_higher_is_better", False)

    def get_best_config(self, gpu_name: str = "default", problem_size: Any = None) -> util.Record:
        """The best entry for that device and size. Without one, the parameters that are near the best most often."""
        sign = -1 if self.objective_higher_is_better else 1
        on_device = [entry for entry in self.data if entry["device_name"] == _device_key(gpu_name)]
        if exact := [entry for entry in on_device if entry["problem_size"] == _size_key(problem_size)]:
            best = util.get_best_config(exact, self.objective, self.objective_higher_is_better)
            return {key: value for key, value in best.items() if key != self.objective}
        groups = defaultdict(list)
        for entry in on_device or self.data:
            groups[json.dumps(entry["tunable_parameters"])].append(sign * entry[self.objective])
        return dict(json.loads(min(groups, key=lambda config: (-len(groups[config]), sum(groups[config])))))


def store_results(
    results_filename: util.FileName,
    kernel_name: str,
    kernel_string: Any,
    tune_params: util.Params,
    problem_size: Any,
    results: Iterable[util.Record],
    env: util.Params,
    top: float = 3,
    objective: str | None = None,
    objective_higher_is_better: bool | None = None,
) -> None:
    """Keeps the results within `top` percent of the best, in place of the file's for this device and size."""
    objective, is_higher = util.get_objective_defaults(objective, objective_higher_is_better)
    good = [record for record in results if objective in record and not util.has_failed(record)]
    if not good:
        raise ValueError(f"no result has a value for '{objective}'")
    best = util.get_best_config(good, objective, is_higher)[objective]
    near = [record for record in good if abs(record[objective] - best) <= abs(best) * top / 100]

    meta: dict[str, Any] = {"version_number": "1.0", "kernel_name": kernel_name}
    if kernel_string and isinstance(kernel_string, str):
        meta["kernel_string"] = util.get_kernel_string(kernel_string)
    meta |= {"objective": objective, "objective_higher_is_better": is_higher, "tunable_parameters": list(tune_params)}
    data = []
    if os.path.isfile(results_filename):
        stored = TuneResults(results_filename)
        is_same = (stored.meta["kernel_name"], stored.objective) == (kernel_name, objective)
        if not is_same or not set(tune_params) <= set(stored.meta["tunable_parameters"]):
            raise ValueError(f"{results_filename} is for another kernel, objective or set of parameters")
        meta, data = stored.meta, stored.data

    place = {"device_name": _device_key(env["device_name"]), "problem_size": _size_key(problem_size)}
    data = [entry for entry in data if any(entry[key] != value for key, value in place.items())]
    for record in near:
        config = {name: record[name] for name in tune_params}
        data.append({**place, "tunable_parameters": config, objective: record[objective]})
    util.write_file(results_filename, json.dumps(meta | {"data": data}, cls=util.NpEncoder, indent=0))


def create_device_targets(
    header_filename: util.FileName,
    results_filename: util.FileName,
    objective: str | None = None,
    objective_higher_is_better: bool | None = None,
) -> None:
    """Writes the parameters as macros, for the device that -DTARGET_name selects. The file has its own objective."""
    results = TuneResults(results_filename)
    if objective not in (None, results.objective):
        raise ValueError(f"{results_filename} is ranked by '{results.objective}', not '{objective}'")

    def macros_for(device: str) -> list[str]:
        return [f"#define {name} {value}" for name, value in results.get_best_config(device).items()]

    lines = ["/* Written by create_device_targets. While tuning, the tuner defines these. */", "#pragma once"]
    lines.append("#ifndef kernel_tuner")
    for i, device in enumerate(dict.fromkeys(entry["device_name"] for entry in results.data)):
        lines += [f"#{'elif' if i else 'if'} defined(TARGET_{device})", *macros_for(device)]
    util.write_file(header_filename, "\n".join([*lines, "#else", *macros_for("default"), "#endif", "#endif", ""]))
