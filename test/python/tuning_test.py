import os
import signal
import subprocess
import sys
import threading
import time
import types
from pathlib import Path

import numpy as np
import pytest

import hone

CONFIGS = Path(__file__).parents[2] / "configs"
X = np.linspace(-1, 1, 64, dtype=np.float32)


def twice(**changes):
    code = "void twice(float* y, float* x, int n) { for (int i = 0; i < n; i += STEP) y[i] = 2 * x[i]; }"
    return {
        "name": "twice",
        "variables": {"n": 64, "count": "n"},
        "parameters": {"STEP": np.array([1, 2])},
        "arguments": {
            "y": {"type": "float", "shape": ["n"], "role": "output"},
            "x": {"type": "float", "shape": ("n",)},
            "size": {"type": "int", "value": "count"},
        },
        "kernels": [{"name": "twice", "language": "c", "code": code}],
    } | changes


def test_a_file_is_tuned_stored_and_reported():
    seen = []
    tuning = hone.tune(CONFIGS / "scale.yaml", max_evals=2, on_progress=seen.append)
    assert tuning.best.verified and tuning.best.time_ms > 0
    assert tuning.device == hone.devices("opencl")[0]
    assert (2, 2) in [(progress.done, progress.budget) for progress in seen]
    assert hone.tune(str(CONFIGS / "scale.yaml"), max_evals=2).reused == 2
    assert "<html" in tuning.report() and "srcdoc" in tuning._repr_html_()
    command = [Path(sys.executable).with_name("hone"), "best", "scale", "--format", "defines"]
    assert f"-Dblock={tuning.best.config['block']}" in subprocess.check_output(command, text=True)


def test_arrays_go_in_and_come_out():
    tuning = hone.tune(twice(), inputs={"x": X[::-1].astype(">f8")}, expected={"y": 2 * X[::-1]}, database=":memory:")
    assert {record["STEP"]: record["status"] for record in tuning.records()} == {1: "ok", 2: "incorrect"}
    assert not os.path.exists("hone.db") and tuning._repr_html_() is None
    np.testing.assert_array_equal(
        hone.run(twice(), {"STEP": 1}, ["y"], inputs={"x": X}).outputs["y"], 2 * X, strict=True
    )


def test_records_fill_structs_by_their_names():
    campaign = twice(parameters={})
    campaign["arguments"]["x"] = {"type": "struct", "shape": ["n"], "fields": {"a": "char", "b": "float"}}
    campaign["kernels"][0]["code"] = (
        "struct S { char a; float b; }; void twice(float* y, S* x, int n) { while (n--) y[n] = x[n].a * x[n].b; }"
    )
    records = np.rec.fromarrays([X, np.full(64, 3)], names="b,a")
    np.testing.assert_array_equal(hone.run(campaign, outputs="y", inputs={"x": records}).outputs["y"], 3 * X)


def test_functions_serve_as_reference_constraint_and_metric():
    campaign = twice(
        parameters={"STEP": range(1, 9)},
        constraints=[lambda p: p["STEP"] < 4, "STEP != 2"],
        metrics={"score": lambda p: 10 * p["STEP"], "next": "score + 1"},
    )
    assert hone.check(campaign)[0].space == hone.SpaceSize(2, 8, False)
    results = hone.evaluate(campaign, [{"STEP": 3}, {}], reference=lambda inputs: {"y": 2 * inputs["x"]})
    assert [result.status for result in results] == ["incorrect", "ok"]
    assert results[1].metrics == {"score": 10, "next": 11}


def test_a_sweep_gives_a_tuning_for_each_size():
    campaign = twice(parameters={"STEP": [1]}, sweep={"n": [8, 16]})
    assert [tuning.variables["n"] for tuning in hone.tune_all(campaign)] == [8, 16]
    assert hone.tune(campaign, variables={"n": np.int64(8)}).reused == 1
    assert [tuning.evaluated for tuning in hone.tune_all(campaign, sizes=[{"n": 16}, {"n": 3}])] == [0, 1]


@pytest.mark.parametrize(
    ("campaign", "options", "kind", "text"),
    [
        ("gone.yaml", {}, hone.InputError, "gone.yaml"),
        (twice(constraints=["STPE < 2"]), {}, hone.InputError, "did you mean 'STEP'"),
        (twice(variables={"n": object()}), {}, hone.InputError, "cannot hold"),
        (twice(), {"inputs": {"x": X[:3]}}, hone.InputError, "the array given for x"),
        (twice(), {"inputs": {"x": ["a"]}}, hone.InputError, "the array 'x' holds"),
        (twice(), {"max_eval": 1}, TypeError, "no option 'max_eval'"),
        (twice(), {"max_evals": "1"}, TypeError, "'max_evals' must be"),
        (twice(), {"device": "gpu"}, hone.InputError, "no device matches 'gpu'"),
        (twice(), {"reference": lambda inputs: 2 * inputs["x"]}, hone.InputError, "must return a dict"),
        (twice(), {"reference": lambda inputs: inputs["z"]}, KeyError, "z"),
        (twice(constraints=[lambda p: p["STEP"].z]), {}, AttributeError, "z"),
    ],
)
def test_a_mistake_is_named(campaign, options, kind, text):
    with pytest.raises(kind, match=text):
        hone.tune(campaign, **options)


def test_another_thread_runs_meanwhile_and_ctrl_c_ends_a_hung_search():
    campaign = twice(timeouts={"run_seconds": 200})
    campaign["kernels"][0]["code"] = """#include <stdio.h>
        #include <unistd.h>
        void twice(float*, float*, int) { fclose(fopen("hung", "w")); sleep(100); }"""

    def interrupt():
        while not os.path.exists("hung"):
            time.sleep(0.01)
        os.kill(os.getpid(), signal.SIGINT)

    # A shell starts its background jobs with this signal ignored.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    threading.Thread(target=interrupt, daemon=True).start()
    started = time.monotonic()
    with pytest.raises(KeyboardInterrupt):
        hone.tune(campaign)
    assert time.monotonic() - started < 90


def test_a_notebook_is_shown_progress(monkeypatch):
    shown = []

    def display(bundle, **_):
        shown.append(bundle["text/html"])
        return types.SimpleNamespace(update=display)

    shell = types.SimpleNamespace(kernel=None)
    monkeypatch.setitem(sys.modules, "IPython", types.SimpleNamespace(get_ipython=lambda: shell))
    monkeypatch.setitem(sys.modules, "IPython.display", types.SimpleNamespace(display=display))
    hone.tune(twice())
    assert shown[0].startswith("<progress") and "twice" in shown[0] and shown[-1] == ""


def test_the_host_is_listed_last():
    assert [device.backend for device in hone.devices()][-1] == "host"
    with pytest.raises(hone.InputError, match="opencl, cuda, host"):
        hone.devices("metal")
