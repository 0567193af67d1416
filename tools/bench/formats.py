#!/usr/bin/env python3
"""Checks Hone's readers on real files, and its writers against Kernel Tuner itself.

Needs kernel_tuner, pyopencl and an OpenCL device. Stops with a message at the first check that fails.
"""

import argparse
import gzip
import json
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import jsonschema
import kernel_tuner
import numpy
from kernel_tuner.file_utils import output_file_schema

T1_COUNTS = {"t1_hotspot.json": 82984, "t1_gemm.json": 116928, "t1_convolution.json": 4362}

KERNEL = """
__kernel void fill(__global float* y) {
#if FAULT
#error this configuration fails on purpose
#endif
    y[get_global_id(0)] = (TYPE)1;
}
"""

CAMPAIGN = """
name: fill
parameters: {block_size_x: [16, 32], TYPE: [float, int], FAULT: [0, 1]}
arguments: {y: {type: float, shape: [4096], role: output}}
kernels: [{source: fill.cl, name: fill, global: [4096], local: [block_size_x]}]
verify: {expected: {y: 1}}
search: {strategy: brute_force}
"""


class Hone:
    def __init__(self, program: Path, folder: Path) -> None:
        self.program = program
        self.folder = folder

    def run(self, *arguments: str | Path) -> bytes:
        return subprocess.run([self.program, *arguments], check=True, stdout=subprocess.PIPE).stdout

    def json(self, *arguments: str | Path) -> Any:
        return json.loads(self.run(*arguments, "--json"))

    def export(self, database: Path, form: str) -> Path:
        path = self.folder / f"{database.stem}.{form}.json"
        self.run("export", "--db", database, "--format", form, "--output", path)
        return path


def require(holds: bool, what: str) -> None:
    if not holds:
        raise SystemExit(f"FAILED: {what}")
    print(f"ok: {what}")


def load(path: Path) -> Any:
    """With Python's own reader, dropping the last line of a cache that was interrupted."""
    content = path.read_bytes()
    text = (gzip.decompress(content) if path.suffix == ".gz" else content).decode()
    try:
        return json.loads(text)
    except json.JSONDecodeError:
        return json.loads(text[: text.rindex("\n")].rstrip(",") + "}}")


def times_by_configuration(document: Any) -> dict[frozenset[tuple[str, Any]], float | None]:
    """None stands for a failure."""
    if "cache" in document:
        names = document["tune_params_keys"]
        pairs = [({name: entry[name] for name in names}, entry.get("time")) for entry in document["cache"].values()]
    elif "kernel_family" in document:
        pairs = [(result["parameters"], result["time"]) for result in document["results"]]
    else:
        pairs = [(result["configuration"], result["measurements"][0]["value"]) for result in document["results"]]
    return {frozenset(config.items()): time if isinstance(time, (int, float)) else None for config, time in pairs}


def check_t4_schema(path: Path) -> None:
    jsonschema.validate(load(path), output_file_schema("results")[1])
    print(f"ok: {path.name} passes Kernel Tuner's T4 schema")


def check_file(hone: Hone, path: Path) -> None:
    expected = times_by_configuration(load(path))
    database = hone.folder / (path.name.split(".json")[0] + ".db")
    added = [hone.json("import", path, "--db", database)["imports"][0]["added"] for _ in range(2)]
    require(added == [len(expected), 0], f"{path.name} gives {len(expected)} results, and none when imported again")
    for form in ["kernel-tuner", "t4"]:
        exported = hone.export(database, form)
        require(times_by_configuration(load(exported)) == expected, f"{exported.name} has the same times and failures")
        if form == "t4" and path.parent.name == "formats":
            check_t4_schema(exported)


def check_kernel_tuner(hone: Hone) -> None:
    (hone.folder / "fill.cl").write_text(KERNEL)
    campaign = hone.folder / "fill.yaml"
    campaign.write_text(CAMPAIGN)
    database = hone.folder / "fill.db"
    # Kernel Tuner takes the first device of the first platform too.
    tuned = hone.json("tune", campaign, "--db", database, "--device", "0", "--quiet")
    ours = sorted(result["time_ms"] for result in tuned["results"] if result["status"] == "ok")
    check_t4_schema(hone.export(database, "t4"))
    cache = hone.export(database, "kernel-tuner")

    def tune(blocks: list[int], simulates: bool) -> list[float]:
        parameters = {"block_size_x": blocks, "TYPE": ["float", "int"], "FAULT": [0, 1]}
        results, _ = kernel_tuner.tune_kernel(
            "fill", KERNEL, 4096, [numpy.zeros(4096, numpy.float32)], parameters, lang="OpenCL", quiet=True,
            restrictions=["block_size_x < 64 or FAULT == 0"], cache=str(cache), simulation_mode=simulates,
        )  # fmt: skip
        return sorted(result["time"] for result in results if "__error__" not in result)

    require(len(ours) == 4 and tune([16, 32], simulates=True) == ours, "Kernel Tuner replays our cache")
    longer = tune([16, 32, 64], simulates=False)
    require(len(longer) == 6 and set(ours) < set(longer), "Kernel Tuner reuses our results and appends its own")
    read = hone.json("import", cache, "--db", hone.folder / "appended.db")["imports"][0]
    require(read["results"] == len(load(cache)["cache"]) == 10 and not read["notices"], "the longer cache is whole")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds formats/ and recordings/")
    parser.add_argument("--hone", type=Path, default=Path("build/tools/hone"))
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        hone = Hone(arguments.hone, Path(folder))
        for name, count in T1_COUNTS.items():
            valid = hone.json("check", arguments.data / "formats" / name)["space"]["valid"]
            require(valid == count, f"{name} has {count} valid configurations")
        check_kernel_tuner(hone)
        for path in sorted([*arguments.data.glob("formats/*.json*"), *arguments.data.glob("recordings/*.json*")]):
            if path.name not in T1_COUNTS:
                check_file(hone, path)


if __name__ == "__main__":
    main()
