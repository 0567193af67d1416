"""Kernel Tuner's cache file, which either tuner can go on with."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, TextIO

import numpy as np

from hone.kernel_tuner import util

# Has the cause of a failure at which Kernel Tuner would have stopped. The kernel may have been mended since, so such
# a configuration runs again.
CAUSE = "hone_error"


def key_of(values: Iterable[Any]) -> str:
    return ",".join(map(str, values))


class _Encoder(util.NpEncoder):
    def default(self, o: Any) -> Any:
        if isinstance(o, np.ndarray | np.generic):
            return super().default(o)
        return list(o) if isinstance(o, range | set) else str(o)


def _line_of(key: str, record: util.Record) -> str:
    return f"\n{json.dumps(key)}: {json.dumps(record, cls=_Encoder)},"


class Cache:
    """Each result is appended as it arrives. Without a file's name, it holds and keeps nothing."""

    def __init__(self, name: util.FileName | None, header: Mapping[str, Any], is_simulation: bool) -> None:
        self.header = dict(header)
        self.records: dict[str, util.Record] = {}
        self._file: TextIO | None = None
        self._path = Path(os.fspath(name).removesuffix(".json") + ".json") if name else None
        if self._path is not None and self._path.exists():
            self._read(self._path, is_simulation)
        elif is_simulation:
            raise ValueError(
                f"simulation_mode needs a cache that exists, and there is no {self._path or 'name of one'}"
            )

    def _read(self, path: Path, is_simulation: bool) -> None:
        stored = util.read_cache(path)
        records = stored.pop("cache")
        wanted = json.loads(json.dumps(self.header, cls=_Encoder))
        for key in ("device_name", "kernel_name", "problem_size", "tune_params_keys"):
            is_free = key not in stored or wanted[key] == "callable" or (key == "device_name" and is_simulation)
            if not is_free and np.ravel(stored[key]).tolist() != np.ravel(wanted[key]).tolist():
                raise ValueError(f"{path} has results for the {key} {stored[key]!r}, not {wanted[key]!r}")
        for key, record in records.items():
            if not util.has_failed(record) and not isinstance(record.get("time", 0), int | float):
                raise ValueError(f"{path}: the time of {key} is {record['time']!r}, not a number or a failure's marker")
        self.header = stored
        self.records = {key: record for key, record in records.items() if is_simulation or CAUSE not in record}

    def add(self, key: str, record: util.Record) -> None:
        if self._path is None:
            return
        if self._file is None:
            self._write(self._path, is_closed=False)
            self._file = self._path.open("a", encoding="utf-8")
        self.records[key] = dict(record)
        self._file.write(_line_of(key, record))
        self._file.flush()

    def close(self) -> None:
        if self._file is not None and self._path is not None:
            self._file.close()
            self._write(self._path, is_closed=True)

    def _write(self, path: Path, is_closed: bool) -> None:
        """In one step, so that an interruption loses nothing."""
        text = json.dumps(self.header, cls=_Encoder, indent=0).removesuffix("\n}") + ',\n"cache": {'
        text += "".join(_line_of(key, record) for key, record in self.records.items())
        draft = path.resolve().with_name(f".{path.name}.{os.getpid()}")
        draft.write_text(text.removesuffix(",") + "}\n}" if is_closed else text, encoding="utf-8")
        draft.replace(path.resolve())
