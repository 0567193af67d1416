"""Runs the same scripts with Kernel Tuner and with Hone, and compares what they get."""

import json
import pickle
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

HERE = Path(__file__).parent
NAMES = sorted(script.stem for script in HERE.glob("scripts/*.py"))
THEIRS, OURS = [sys.executable], [sys.executable, "-m", "hone.kernel_tuner"]
MEASURED = {"time", "times", "timestamp", "GFLOP/s"} | {
    f"{phase}_time" for phase in ("compile", "verification", "benchmark", "strategy", "framework")
}
# docs/kernel-tuner.md lists these.
ENV_LACKS = {"platform_version", "opencl_c_version", "NVCC Version"}


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    made = [tmp_path_factory.mktemp(name) for name in ("theirs", "ours")]
    for python, folder in zip((THEIRS, OURS), made, strict=True):
        subprocess.run([*python, HERE / "record_scripts.py"], cwd=folder, check=True)
    return made


def record_in(folder):
    assert not (folder / "error.txt").exists(), (folder / "error.txt").read_text()
    return pickle.loads((folder / "record.pickle").read_bytes())


def check_same_results(theirs, ours):
    assert len(theirs) == len(ours)
    for their, our in zip(theirs, ours, strict=True):
        # Kernel Tuner's earlier releases put a failure's marker under "time", and so does Hone.
        assert set(our) == set(their) | {"time"}
        assert {key: our[key] for key in set(our) - MEASURED} == {key: their[key] for key in set(their) - MEASURED}


def test_there_are_enough_scripts():
    assert len(NAMES) >= 15


@pytest.mark.parametrize("name", NAMES)
def test_a_script_gets_the_same_from_both(folders, name):
    theirs, ours = (record_in(folder / name) for folder in folders)
    assert (theirs["package"], ours["package"]) == ("kernel_tuner", "hone.kernel_tuner")
    assert theirs["results"] or theirs["outputs"]
    check_same_results(theirs["results"], ours["results"])
    assert set(theirs["env"]) - ENV_LACKS <= set(ours["env"])
    assert ours["facts"] == theirs["facts"]
    for their, our in zip(theirs["outputs"], ours["outputs"], strict=True):
        np.testing.assert_array_equal(our, their, strict=True)

    caches = [folder / name / "cache.json" for folder in folders]
    assert caches[0].exists() == caches[1].exists()
    if caches[0].exists():
        theirs, ours = (json.loads(cache.read_text()) for cache in caches)
        their_records, our_records = theirs.pop("cache"), ours.pop("cache")
        assert ours == theirs
        assert set(our_records) == set(their_records)
        check_same_results(list(their_records.values()), [our_records[key] for key in their_records])


@pytest.mark.parametrize(("writer", "python"), [(0, OURS), (1, THEIRS)])
def test_each_goes_on_with_the_cache_of_the_other(folders, writer, python):
    shutil.copytree(folders[writer] / "resumed", ".", dirs_exist_ok=True)
    before = json.loads(Path("cache.json").read_text())["cache"]
    Path("more.py").write_text((HERE / "scripts/resumed.py").read_text().replace("[32, 64]", "[32, 64, 128]"))
    subprocess.run([*python, "more.py"], check=True)
    after = json.loads(Path("cache.json").read_text())["cache"]
    assert set(after) == {"32", "64", "128"}
    assert all(after[key]["times"] == before[key]["times"] for key in before)
