"""What the functions return. The fields are those of the command line's JSON."""

import html
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any, TypeVar

from hone._arrays import Array
from hone._core import InputError

PROGRAM = Path(__file__).with_name("hone-cli")

Values = dict[str, Any]
Record = TypeVar("Record", "Device", "SpaceSize", "Result", "Tuning")


def from_json(kind: type[Record], document: Mapping[str, Any]) -> Record:
    return kind(**{part.name: document[part.name] for part in fields(kind) if part.name in document})


@dataclass(frozen=True)
class Device:
    backend: str
    index: int
    name: str
    type: str
    vendor: str = field(repr=False)
    platform: str
    driver: str = field(repr=False)
    version: str = field(repr=False)
    compute_units: int = field(repr=False)
    compute_capability: int = field(repr=False)
    clock_mhz: int = field(repr=False)
    max_work_group_size: int = field(repr=False)
    local_mem_size: int = field(repr=False)
    global_mem_size: int = field(repr=False)
    max_alloc_size: int = field(repr=False)
    max_constant_size: int = field(repr=False)
    has_double: bool = field(repr=False)
    has_images: bool = field(repr=False)


@dataclass(frozen=True)
class SpaceSize:
    valid: int
    total: int
    estimated: bool


@dataclass(frozen=True)
class Checked:
    """One problem of a campaign that is sound."""

    variables: Values
    space: SpaceSize
    notices: list[str]


@dataclass(frozen=True)
class Result:
    """What became of one configuration. A failed one has a `message`, and no time."""

    config: Values
    status: str
    time_ms: float | None
    verified: bool
    metrics: dict[str, float]
    message: str
    provisional: bool = field(repr=False)
    reused: bool = field(repr=False)
    interval_ms: list[float] | None = field(repr=False)
    samples_ms: list[float] = field(repr=False)
    too_short: bool = field(repr=False)
    observed: dict[str, float] = field(repr=False)
    kernels: list[Values] = field(repr=False)


@dataclass(frozen=True)
class Progress:
    campaign: str
    done: int
    failed: int
    budget: int | None
    remaining_ms: float | None
    best_config: Values | None
    best_time_ms: float | None
    is_racing: bool


@dataclass(frozen=True)
class Choice:
    """The configuration that a TunedKernel runs at one size, and where that came from."""

    match: str
    config: Values
    tuned_variables: Values
    tuned_device: str
    skipped: list[str]
    provisional: bool


@dataclass(frozen=True)
class Tuning:
    """The outcome for one problem on one model of device. `best` is None if no configuration is good."""

    campaign: str
    variables: Values
    device: Device
    space: SpaceSize
    best: Result | None
    evaluated: int
    reused: int
    results: list[Result] = field(repr=False)
    ties: list[Values] = field(repr=False)
    baseline: Result | None = field(repr=False)
    finalists: list[Result] = field(repr=False)
    pareto_front: list[Result] = field(repr=False)
    notices: list[str] = field(repr=False)
    wall_ms: float = field(repr=False)
    time_spent_ms: dict[str, float] = field(repr=False)
    sanitized: Values | None = field(default=None, repr=False)
    outputs: dict[str, Array] = field(default_factory=dict, repr=False)
    printed: str = field(default="", repr=False)
    database: Path | None = field(default=None, repr=False)

    def records(self) -> list[Values]:
        """A flat dict for each result, as `pandas.DataFrame` takes them."""
        return [
            result.config
            | {"status": result.status, "time_ms": result.time_ms, "verified": result.verified}
            | result.metrics
            | result.observed
            | {"message": result.message}
            for result in self.results
        ]

    def report(self) -> str:
        """The page that `hone report` writes for this campaign."""
        if self.database is None:
            raise InputError("a report is made from the database, and these results are in none")
        command = [str(PROGRAM), "report", "--quiet", "--db", str(self.database), "-o", "-", self.campaign]
        made = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
        if made.returncode != 0:
            raise InputError(made.stderr.strip())
        return made.stdout

    def _repr_html_(self) -> str | None:
        if self.database is None:
            return None
        return f'<iframe srcdoc="{html.escape(self.report())}" style="width: 100%; height: 40em; border: 0"></iframe>'


def tuning_from(document: Mapping[str, Any], **more: Any) -> Tuning:
    parts = {"device": from_json(Device, document["device"]), "space": from_json(SpaceSize, document["space"]), **more}
    for key in ("best", "baseline"):
        parts[key] = document[key] and from_json(Result, document[key])
    for key in ("results", "finalists", "pareto_front"):
        parts[key] = [from_json(Result, result) for result in document.get(key, ())]
    return from_json(Tuning, {**document, **parts})
