"""Results and their metadata in the T4 format."""

import json
import os
import platform
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

import hone
from hone.kernel_tuner import util

SCHEMA_VERSION = "1.0.0"
T4_TIMES = {
    "compile_time": "compilation",
    "benchmark_time": "benchmark",
    "framework_time": "framework",
    "strategy_time": "search_algorithm",
    "verification_time": "validation",
}
T4_FAILURES = {util.CompilationFailedConfig: "compile", util.InvalidConfig: "constraints"}


def filename_ensure_json_extension(filename: util.FileName) -> str:
    return os.fspath(filename).removesuffix(".json") + ".json"


def get_configuration_validity(error: object) -> str:
    return T4_FAILURES.get(type(error), "runtime") if isinstance(error, util.ErrorConfig) else "correct"


def _t4_result(record: util.Record, tune_params: util.Params, objectives: list[str]) -> dict[str, Any]:
    is_wrong = str(record.get("hone_error")).startswith("incorrect")
    placed = {*tune_params, *T4_TIMES, "times", "timestamp"}
    return {
        **({"timestamp": record["timestamp"]} if "timestamp" in record else {}),
        "configuration": {name: record[name] for name in tune_params},
        "times": {name: record.get(key, 0) for key, name in T4_TIMES.items()} | {"runtimes": record.get("times", [])},
        "invalidity": "correctness" if is_wrong else get_configuration_validity(record.get("__error__")),
        "correctness": 0 if is_wrong else 1,
        "measurements": [
            {"name": name, "value": value, "unit": "ms" if name == "time" else ""}
            for name, value in record.items()
            if name not in placed
        ],
        "objectives": objectives,
    }


def get_t4_results(
    results: Iterable[util.Record], tune_params: util.Params, objective: str | Sequence[str] = "time"
) -> dict[str, Any]:
    objectives = [objective] if isinstance(objective, str) else list(objective)
    return {
        "results": [_t4_result(record, tune_params, objectives) for record in results],
        "schema_version": SCHEMA_VERSION,
        "metadata": {"timeunit": "milliseconds"},
    }


def get_t4_metadata() -> dict[str, Any]:
    """The hardware is as `hone devices` describes it."""
    packages = [f"hone-tuner=={hone.__version__}", f"numpy=={np.__version__}"]
    metadata = {
        "operating_system": platform.system(),
        "hardware": {"hardware_description": [vars(device) for device in hone.devices()]},
        "environment": {"device_query": {}, "requirements": packages},
    }
    return {"metadata": metadata, "schema_version": SCHEMA_VERSION}


def _store(filename: util.FileName, document: dict[str, Any]) -> None:
    path = Path(filename_ensure_json_extension(filename))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps(document, cls=util.NpEncoder), encoding="utf-8")


def store_output_file(
    output_filename: util.FileName,
    results: Iterable[util.Record],
    tune_params: util.Params,
    objective: str | Sequence[str] = "time",
) -> None:
    _store(output_filename, get_t4_results(results, tune_params, objective))


def store_metadata_file(metadata_filename: util.FileName) -> None:
    _store(metadata_filename, get_t4_metadata())
