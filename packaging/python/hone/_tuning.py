"""Tuning, running and checking a campaign."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Unpack, get_type_hints

from hone import _core
from hone._arrays import unpack
from hone._campaign import Campaign, CampaignOptions, load
from hone._progress import ProgressLine
from hone._results import Checked, Device, Progress, Result, SpaceSize, Tuning, from_json, tuning_from


class CheckOptions(CampaignOptions, total=False):
    device: str | int | Device


class RunOptions(CheckOptions, total=False):
    database: str | os.PathLike[str]
    seed: int
    quiet: bool


class TuneOptions(RunOptions, total=False):
    label: str
    strategy: str
    strategy_options: Mapping[str, Any]
    max_evals: int
    fraction: float
    time_limit_seconds: float
    target: float
    priors: Sequence[str | os.PathLike[str]]
    sizes: Sequence[Mapping[str, Any]]
    jobs: int
    fresh: bool
    retry_failed: bool
    sanitize: bool
    on_progress: Callable[[Progress], None]


@contextmanager
def _native(options: Mapping[str, Any], known: type) -> Iterator[dict[str, Any]]:
    """The options as the extension reads them."""
    types = get_type_hints(known)
    for name, value in options.items():
        if name not in types:
            raise TypeError(f"there is no option '{name}'; there are: {', '.join(types)}")
        accepted = {int: int, float: int | float, bool: bool, str: str}.get(types[name])
        if accepted is not None and not isinstance(value, accepted):
            raise TypeError(f"'{name}' must be of type {types[name].__name__}, not {value!r}")
        if types[name] is int and value < 0:
            raise _core.InputError(f"'{name}' cannot be negative")
    line, is_quiet, device = ProgressLine(), options.get("quiet", False), options.get("device", "")
    show = options.get("on_progress", (lambda _: None) if is_quiet else line.update)
    try:
        yield {
            **options,
            "device": str(device.index if isinstance(device, Device) else device),
            "database": os.fspath(options.get("database", "")),
            "priors": [os.fspath(path) for path in options.get("priors", ())],
            "strategy_options": dict(options.get("strategy_options", {})),
            "sizes": [dict(size) for size in options.get("sizes", ())],
            "on_progress": lambda *state: show(Progress(*state)),
            "on_notice": (lambda _: None) if is_quiet else line.notice,
        }
    finally:
        line.erase()


def _tune(campaign: Campaign, allows_several: bool, options: TuneOptions) -> list[Tuning]:
    with _native(options, TuneOptions) as native:
        documents = _core.tune(load(campaign, options), allows_several, native)
    name = native["database"] or os.environ.get("HONE_DB") or "hone.db"
    database = None if name == ":memory:" else Path(name).absolute()
    return [tuning_from(json.loads(document), database=database) for document in documents]


def tune(campaign: Campaign, **options: Unpack[TuneOptions]) -> Tuning:
    """Searches one problem. Each result is stored as it arrives, so after Ctrl-C the same call goes on."""
    return _tune(campaign, False, options)[0]


def tune_all(campaign: Campaign, **options: Unpack[TuneOptions]) -> list[Tuning]:
    """Searches each problem of a sweep, on each model of device that is chosen."""
    return _tune(campaign, True, options)


def evaluate(campaign: Campaign, configs: Iterable[Mapping[str, Any]], **options: Unpack[TuneOptions]) -> list[Result]:
    """Checks, times and stores exactly these configurations. A parameter that one leaves out takes its default."""
    with _native(options, TuneOptions) as native:
        document = _core.evaluate(load(campaign, options), [dict(config) for config in configs], native)
    return [from_json(Result, result) for result in json.loads(document)["results"]]


def run(
    campaign: Campaign,
    config: Mapping[str, Any] | None = None,
    outputs: Sequence[str] = (),
    **options: Unpack[RunOptions],
) -> Tuning:
    """Checks and times one configuration, by default the best that is stored, and brings back `outputs`."""
    with _native(options, RunOptions) as native:
        native["outputs"] = [outputs] if isinstance(outputs, str) else list(outputs)
        document, arrays, printed = _core.run(load(campaign, options), dict(config or {}), native)
    return tuning_from(json.loads(document), outputs=unpack(arrays), printed=printed)


def check(campaign: Campaign, **options: Unpack[CheckOptions]) -> list[Checked]:
    """Validates each problem of a campaign, and counts its space. It runs nothing."""
    with _native(options, CheckOptions) as native:
        sizes = json.loads(_core.check(load(campaign, options), native["device"]))
    return [Checked(size["variables"], from_json(SpaceSize, size["space"]), size["notices"]) for size in sizes]


def devices(backend: str = "all") -> list[Device]:
    """The devices of "opencl", "cuda" or "host". A worker asks, so no driver is loaded into this process."""
    return [from_json(Device, device) for device in json.loads(_core.devices(backend))]
