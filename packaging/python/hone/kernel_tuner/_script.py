"""One call of tune_kernel or run_kernel, as the extension's tuner sees it."""

import atexit
import ctypes
import inspect
import json
import math
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from hone import _core
from hone._campaign import yaml_of
from hone._results import Device, from_json
from hone.kernel_tuner import util
from hone.kernel_tuner._cache import CAUSE, Cache, key_of
from hone.kernel_tuner._kernel import Instance, Kernel
from hone.kernel_tuner._records import PHASES, cost_ms, mark_failed, marker_of, notice, record_of, timestamp
from hone.kernel_tuner._space import Space
from hone.kernel_tuner.observers.observer import Observers

Outcome = Mapping[str, Any]

_lock = threading.RLock()
_kept: dict[str, tuple[object, _core.Workers]] = {}


@contextmanager
def workers_of(backend: str) -> Iterator[_core.Workers]:
    """Workers last from call to call, unless the folder or the environment that they inherited has changed."""
    with _lock:
        setting = os.getcwd(), dict(os.environ)
        if backend not in _kept or _kept[backend][0] != setting:
            _kept[backend] = setting, _core.Workers(backend)
        yield _kept[backend][1]


@atexit.register
def _close_workers() -> None:
    for _, workers in _kept.values():
        workers.close()


def _disown_workers() -> None:
    """A forked process has the objects without their threads, so it must neither use nor free them."""
    for _, workers in _kept.values():
        ctypes.pythonapi.Py_IncRef(ctypes.py_object(workers))
    _kept.clear()


os.register_at_fork(after_in_child=_disown_workers)


def find_device(workers: _core.Workers, platform: int, index: int) -> Device:
    devices = [from_json(Device, device) for device in json.loads(workers.devices())]
    platforms = list(dict.fromkeys(device.platform for device in devices))
    if devices[0].backend == "host":
        return devices[0]
    chosen = platforms[platform : platform + 1] if devices[0].backend == "opencl" else platforms
    if found := [device for device in devices if device.platform in chosen][index : index + 1]:
        return found[0]
    known = "".join(f"\n  platform {platforms.index(device.platform)}: {device.name}" for device in devices)
    raise ValueError(f"there is no device={index} on platform={platform}; there are:{known}")


class Run:
    """What run_kernel needs."""

    def __init__(self, kernel: Kernel, params: util.Params) -> None:
        self._kernel, self._params = kernel, params

    def problem(self, device: Device, run_seconds: float) -> dict[str, Any]:
        campaign = self._kernel.campaign_keys(returns_time=False) | {"timeouts": {"run_seconds": run_seconds}}
        inputs = self._kernel.arguments.inputs
        return {"campaign": yaml_of(campaign), "rules": [], "inputs": inputs, "expected": {}, "device": device.index}

    def instantiate(self, _: Sequence[int]) -> Instance:
        return self._kernel.instantiate(self._params)


@dataclass
class Verdict:
    """What the search learns of a result. One that failed has no objectives."""

    objectives: dict[str, float] | None
    time_ms: float
    cost_ms: float


class Search:
    """Keeps the results of tune_kernel. A simulation has neither a kernel nor a device."""

    def __init__(
        self,
        given: Mapping[str, Any],
        goals: dict[str, bool],
        cache: Cache,
        kernel: Kernel | None,
        device: Device | None,
    ) -> None:
        self._given, self._goals, self._cache, self._kernel, self._device = given, goals, cache, kernel, device
        max_threads = device.max_work_group_size if device else None
        self.space = Space(given["tune_params"], given["restrictions"], max_threads)
        self.observers = Observers(given["observers"] if device else None, given, device)
        self._verify = given["verify"]
        has_answer = kernel is not None and given["answer"] is not None and self._verify is None
        self._expected = kernel.arguments.expected(given["answer"]) if kernel and has_answer else {}
        self._records: dict[tuple[int, ...], util.Record | None] = {}
        self._unconfirmed: set[tuple[int, ...]] = set()
        self._causes: list[str] = []

    @property
    def wants_outputs(self) -> bool:
        return self._verify is not None or self.observers.want_outputs

    def problem(self) -> dict[str, Any]:
        names = [f"objective_{i}" for i in range(len(self._goals))]
        directions = ["maximize" if is_higher else "minimize" for is_higher in self._goals.values()]
        campaign = self.space.campaign_keys() | {
            "kernels": [{"name": "recorded", "code": "recorded", "global": [1]}],
            "objective": [{direction: name} for direction, name in zip(directions, names, strict=True)],
            "measure": {"iterations": self._given["iterations"], "observers": self.observers.built_in},
            "timeouts": {"run_seconds": self._given["run_seconds"]} if self._given["run_seconds"] else {},
        }
        if self._kernel is not None:
            campaign |= self._kernel.campaign_keys(returns_time=True)
            campaign |= (
                self._kernel.arguments.verify_keys(self._expected, self._given["atol"]) if self._expected else {}
            )
        return {
            "campaign": yaml_of(campaign),
            "rules": self.space.rules,
            "inputs": self._kernel.arguments.inputs if self._kernel else {},
            "expected": self._expected,
            "objectives": names,
            "device": self._device and self._device.index,
        }

    def results(self, in_order_of_space: bool) -> list[util.Record]:
        """Raises if no configuration is good, and one failed for another reason than the device's limits."""
        configs = sorted(self._records) if in_order_of_space else list(self._records)
        results = [record for config in configs if (record := self._records[config]) is not None]
        if self._causes and all(map(util.has_failed, results)):
            raise RuntimeError(f"all {len(results)} configurations failed; the first was {self._causes[0]}")
        return results

    def best(self, results: Sequence[util.Record]) -> list[util.Record]:
        if len(self._goals) == 1:
            return [util.get_best_config(results, *next(iter(self._goals.items())))]
        return util.get_pareto_results(results, list(self._goals), list(self._goals.values()), mark_optima=False)

    def spell(self, record: util.Record) -> str:
        shown = [*self.space.values, "time", *self._goals, *(self._given["metrics"] or ())]
        return util.get_config_string(record, shown, {"time": "ms"})

    def _keep(self, config: Sequence[int], record: util.Record, is_new: bool) -> Verdict:
        is_good = not util.has_failed(record)
        if is_good:
            util.process_metrics(record, self._given["metrics"])
        else:
            mark_failed(record, record["__error__"], self._goals)
        if missing := [name for name in self._goals if name not in record]:
            raise ValueError(f"the objective '{missing[0]}' is none of a result's keys: {', '.join(record)}")
        if self._device is not None:
            record["timestamp"] = timestamp()
        self._records[tuple(config)] = record
        if is_new:
            self._cache.add(key_of(self.space.params_at(config).values()), record)
        if (is_new or self._device is None) and not self._given["quiet"]:
            print(self.spell(record))
        objectives = {f"objective_{i}": float(record[name]) for i, name in enumerate(self._goals) if is_good}
        return Verdict(objectives or None, float(record.get("time", 0)) if is_good else 0, cost_ms(record))

    def _fail(self, record: util.Record, outcome: Outcome) -> util.Record:
        config = util.get_config_string(record, self.space.values)
        cause = f"{outcome['status']}: {outcome['message']}"
        if outcome["status"] != "over_limits":
            # Hundreds of configurations can fail for one reason, and a build's log is long.
            self._causes.append(f"{config}: {cause}")
            notice(f"{config}: {cause if len(self._causes) == 1 else cause.splitlines()[0]}")
            record[CAUSE] = cause
        elif self._given["verbose"]:
            print(f"skipping {config}: {outcome['message']}")
        return mark_failed(record, marker_of(outcome), self._goals)

    def _is_refused(self, outputs: Mapping[str, Any]) -> bool:
        """Shows the outputs to the script's `verify` and its observers."""
        assert self._kernel is not None
        arguments, answer = self._kernel.arguments, self._given["answer"]
        wanted = arguments.answers_by_name(answer) if answer is not None else arguments.inputs
        results = [value if name in wanted else None for name, value in arguments.results(outputs).items()]
        self.observers.process_output(answer, results)
        if self._verify is None:
            return False
        takes_atol = "atol" in inspect.signature(self._verify).parameters
        return not self._verify(answer, results, **({"atol": self._given["atol"]} if takes_atol else {}))

    # The extension calls those below. A configuration is the index of each parameter's value.

    def instantiate(self, config: Sequence[int]) -> Instance:
        assert self._kernel is not None
        return self._kernel.instantiate(self.space.params_at(config))

    def recall(self, config: Sequence[int]) -> Verdict | None:
        """Nothing if it has to run."""
        params = self.space.params_at(config)
        stored = self._cache.records.get(key_of(params.values()))
        no_time = dict.fromkeys(PHASES, 0)
        if stored is not None:
            return self._keep(config, {**params, **stored, **params, **(no_time if self._device else {})}, False)
        if self._kernel is None or self._device is None:
            raise ValueError(f"simulation_mode needs every configuration, and the cache lacks {self.spell(params)}")
        if math.prod(self._kernel.block_of(params)) > self._device.max_work_group_size:
            return self._keep(config, params | no_time | {"__error__": util.InvalidConfig()}, True)
        self._records[tuple(config)] = None
        return None

    def review(self, config: Sequence[int], outcome: Outcome) -> Verdict:
        params = self.space.params_at(config)
        if outcome["status"] == "ok" and self.wants_outputs and self._is_refused(outcome["outputs"]):
            outcome = {**outcome, "status": "incorrect", "message": "the verify function refused its outputs"}
        record = record_of(params, outcome)
        if outcome["status"] != "ok":
            return self._keep(config, self._fail(record, outcome), True)
        if self._expected:
            self._unconfirmed.add(tuple(config))
        return self._keep(config, record | self.observers.results(params, outcome["observed"]), True)

    def unconfirmed_leader(self) -> tuple[Sequence[int], float] | None:
        configs = {id(record): config for config, record in self._records.items()}
        for record in self.best(self.results(False)) if self._unconfirmed else ():
            if (config := configs[id(record)]) in self._unconfirmed:
                return config, record["time"]
        return None

    def confirm(self, config: Sequence[int], outcome: Outcome) -> None:
        self._unconfirmed.remove(tuple(config))
        if outcome["status"] != "ok":
            self._keep(config, self._fail(record_of(self.space.params_at(config), outcome), outcome), True)

    def start_observers(self) -> None:
        self.observers.start()

    def stop_observers(self) -> int:
        return self.observers.stop()

    def notice(self, text: str) -> None:
        # Advice on the keys of a campaign is of no use to a script.
        if not self._given["quiet"] and "campaign" not in text:
            notice(text)
