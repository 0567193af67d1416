"""Where hone.kernel_tuner goes beyond Kernel Tuner, or departs from it. The kernels are C, which builds quickly."""

import json
import multiprocessing
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from hone import InputError
from hone.kernel_tuner import core, file_utils, interface, run_kernel, tune_cache, tune_kernel, util
from hone.kernel_tuner._kernel import Kernel
from hone.kernel_tuner._strategies import NEAREST, SAME
from hone.kernel_tuner.observers import BenchmarkObserver, OutputObserver
from hone.kernel_tuner.observers.nvml import NVMLObserver
from hone.kernel_tuner.observers.register import RegisterObserver
from hone.kernel_tuner.runners.sequential import SequentialRunner

FAULTY = """
float twice(float* y, const float* x) {
    static int calls = 0;
    for (int i = 0; i < 8 + (fault == 2); i++)
        y[i] += fault == 1 || (fault == 5 && ++calls > 200) ? x[i] : 2 * x[i];
    if (fault == 3)
        *(volatile int*)8 = 0;
#if fault == 4
    nonsense;
#endif
    return 10 - fault;
}"""
X = np.arange(1, 9, dtype=np.float32)
TWICE = ("twice", FAULTY, 1, [np.ones_like(X), X])
ANSWER = [1 + 2 * X, None]
# run_kernel would write a host function's results there.
TWICE[3][0].flags.writeable = False


def write_cache(configs):
    """Of the parameters x and y, with the least time at 3, 4."""
    phases = {"compile_time": 100, "verification_time": 0, "benchmark_time": 0}
    cache = {f"{x},{y}": {"x": x, "y": y, "time": 1.0 + abs(x - 3) + abs(y - 4), **phases} for x, y in configs}
    tune_params = {"x": list(range(12)), "y": list(range(12))}
    header = {"device_name": "D", "kernel_name": "k", "problem_size": 1, "tune_params_keys": ["x", "y"]}
    Path("grid.json").write_text(json.dumps(header | {"tune_params": tune_params, "cache": cache}))
    return "k", "", 1, [], tune_params


def test_a_bad_configuration_is_recorded_and_does_not_win(capsys):
    results, env = tune_kernel(*TWICE, {"fault": range(6)}, answer=ANSWER, cache="c")
    causes = [result.get("hone_error", "ok").split(":")[0] for result in results]
    assert causes == ["ok", "incorrect", "incorrect", "crashed", "compile_error", "incorrect"]
    assert "of a series" in results[5]["hone_error"]
    assert isinstance(results[1]["time"], util.RuntimeFailedConfig)
    assert isinstance(results[4]["__error__"], util.CompilationFailedConfig)
    assert env["best_config"] is results[0]
    assert "past the end of 'argument_0'" in capsys.readouterr().err
    assert util.has_failed(util.read_cache("c.json")["cache"]["5"])
    t4 = file_utils.get_t4_results(results, {"fault": []})["results"]
    assert [result["invalidity"] for result in t4[:2]] == ["correct", "correctness"]

    mended = FAULTY.replace("fault == 1", "0")
    results, _ = tune_kernel("twice", mended, *TWICE[2:], {"fault": [0, 1]}, answer=ANSWER, cache="c")
    assert [(result["time"], result["compile_time"] > 0) for result in results] == [(10, False), (9, True)]


def test_it_raises_if_nothing_is_right():
    with pytest.raises(RuntimeError, match="all 2 configurations failed; the first was fault=.: incorrect"):
        tune_kernel(*TWICE, {"fault": [1, 2]}, answer=ANSWER)
    with pytest.raises(RuntimeError, match="verify function refused"):
        tune_kernel(*TWICE, {"fault": [0]}, answer=ANSWER, verify=lambda answer, result: False)
    with pytest.raises(RuntimeError, match="crashed"):
        run_kernel(*TWICE, {"fault": 3})
    with pytest.raises(InputError, match="'argument_1' in 'args' is a buffer of double"):
        tune_kernel(*TWICE[:3], [X, X.astype(float)], {"fault": [0]})


def test_an_exception_in_a_script_s_function_ends_the_call_and_leaves_a_whole_cache():
    with pytest.raises(ZeroDivisionError):
        tune_kernel(*TWICE, {"fault": [0, 1]}, metrics={"m": lambda p: 1 / (Path("c.json").exists() - 1)}, cache="c")
    assert len(json.loads(Path("c.json").read_text())["cache"]) == 1


def test_the_totals_add_up_to_the_call():
    started = time.perf_counter()
    _, env = tune_kernel(*TWICE, {"fault": [0], "unused": [1, 2, 3]}, answer=ANSWER)
    call_ms = 1000 * (time.perf_counter() - started)
    parts = [value for key, value in env.items() if key.endswith("_time")]
    assert len(parts) == 6 and min(parts) > 0
    assert 0.5 * call_ms < sum(parts) < call_ms


def test_a_cache_that_was_cut_anywhere_in_a_record_is_resumed():
    tune_kernel(*TWICE, {"fault": [0, 1]}, cache="c")
    text = Path("c.json").read_text()
    for end in range(text.rindex("\n", 0, -3), len(text) - 3):
        Path("c.json").write_text(text[:end])
        assert len(util.read_cache("c.json")["cache"]) == 1
    results, _ = tune_kernel(*TWICE, {"fault": [0, 1]}, cache="c")
    assert sorted(result["compile_time"] > 0 for result in results) == [False, True]
    with pytest.raises(ValueError, match="problem_size 1, not 2"):
        tune_kernel("twice", FAULTY, 2, TWICE[3], {"fault": [0]}, cache="c")


@pytest.mark.parametrize("strategy", [*SAME, *NEAREST, "auto"])
def test_every_strategy_keeps_to_its_budget(strategy, capsys):
    problem = write_cache(np.ndindex(12, 12))
    options = {"strategy": strategy, "strategy_options": {"max_fevals": 30}, "restrictions": "x != y"}
    results, env = tune_kernel(*problem, cache="grid", simulation_mode=True, quiet=True, **options)
    assert len({(result["x"], result["y"]) for result in results if result["x"] != result["y"]}) == 30
    assert env["best_config"]["time"] == min(result["time"] for result in results)
    assert ("its nearest" in capsys.readouterr().err) == (strategy in NEAREST)


def test_a_simulation_counts_recorded_time_and_needs_every_configuration():
    problem = write_cache([(0, 0), (3, 4)])
    with pytest.raises(ValueError, match="the cache lacks x=0, y=1"):
        tune_kernel(*problem, cache="grid", simulation_mode=True)
    assert [result["time"] for result in tune_cache("grid.json")[0]] == [8, 1]
    problem = write_cache(np.ndindex(12, 12))
    results, _ = tune_kernel(*problem, cache="grid", simulation_mode=True, strategy_options={"time_limit": 1})
    assert len(results) == 10


def test_a_metric_that_is_no_number_does_not_win_and_a_time_that_is_none_is_refused():
    problem = write_cache(np.ndindex(12, 12))
    options = {"cache": "grid", "simulation_mode": True, "metrics": {"cost": lambda p: p["x"] or np.nan}}
    assert tune_kernel(*problem, objective="cost", **options)[1]["best_config"]["x"] == 1
    Path("grid.json").write_text(Path("grid.json").read_text().replace('"time": 1.0', '"time": "n/a"'))
    with pytest.raises(ValueError, match="the time of 3,4 is 'n/a'"):
        tune_kernel(*problem, **options)


def test_restrictions_of_each_kind_agree():
    problem = write_cache(np.ndindex(12, 12))
    constraint = pytest.importorskip("constraint")
    for restriction in (
        "x + y == 3",
        "(x + y).__eq__(3)",
        lambda p: p["x"] + p["y"] == 3,
        lambda p: p["x"] + p.get("y") == 3,
        lambda p: (lambda: p["x"] + p["y"])() == 3,
        lambda y, x: x + y == 3,
        constraint.ExactSumConstraint(3),
        constraint.FunctionConstraint(lambda a, b: a + b == 3),
    ):
        results, _ = tune_kernel(*problem, cache="grid", simulation_mode=True, restrictions=restriction)
        assert [(result["x"], result["y"]) for result in results] == [(0, 3), (1, 2), (2, 1), (3, 0)]


@pytest.mark.parametrize(
    ("options", "named"),
    [
        ({"lang": "HIP"}, "lang='HIP'"),
        ({"lang": "Fortran"}, "lang='FORTRAN'"),
        ({"compiler": "gfortran"}, "compiler='gfortran'"),
        ({"texmem_args": {"t": X}}, "texmem_args"),
        ({"cmem_args": {"c": X}}, "cmem_args is for CUDA"),
        ({"tune_params": {"nvml_gr_clock": [900]}}, "nvml_gr_clock"),
        ({"tune_params": {"fault": 1}}, "must be a list"),
        ({"strategy": "lucky"}, "no strategy 'lucky'"),
        ({"strategy": "pso", "strategy_options": {"pop": 1}}, "'pop'"),
        ({"objective": "GB/s"}, "'GB/s' is none of a result's keys"),
        ({"observers": [RegisterObserver()]}, "registers"),
        ({"observers": [NVMLObserver(["nvml_energy"])]}, "energy_j"),
        ({"arguments": [X, 1]}, r"arguments\[1\] must be a NumPy"),
        ({"answer": [X[:2], None]}, r"answer\[0\] has 2 elements"),
        ({"kernel_source": "gone.cu"}, "gone.cu"),
        ({"lang": "OpenCL", "platform": 9}, "platform=9"),
    ],
)
def test_what_cannot_be_honoured_is_named(options, named):
    given = dict(zip(("kernel_name", "kernel_source", "problem_size", "arguments"), TWICE, strict=True))
    with pytest.raises((NotImplementedError, ValueError, TypeError, OSError, InputError), match=named):
        tune_kernel(**given | {"tune_params": {"fault": [0]}} | options)


def test_observers_see_the_timed_runs_and_the_outputs():
    class Counting(BenchmarkObserver):
        count = 0

        def after_finish(self):
            self.count += 1

        def get_results(self):
            return {"count": self.count}

    class Largest(OutputObserver):
        def process_output(self, answer, output):
            self.largest = output[0].max()

        def get_results(self):
            return {"largest": self.largest}

    results, _ = tune_kernel(*TWICE, {"fault": [0, 1]}, observers=[Counting(), Largest()])
    assert sorted(result["count"] for result in results) == [1, 2]
    assert [result["largest"] for result in results] == [17, 9]


def test_a_changed_header_and_column_major_arrays_and_structs_reach_the_kernel():
    source = '#include "step.h"\nstruct P { int a; float b; };\nvoid f(float* y, P* p) { y[1] = STEP + p->b; }'
    record = np.array([(1, 0.5)], dtype=[("a", "i4"), ("b", "f4")])
    for step in (1, 2):
        Path("step.h").write_text(f"#define STEP {step}")
        y, p = run_kernel("f", source, 1, [np.zeros((2, 2), np.float32, order="F"), record], {})
        assert y.tolist() == [[0, 0], [step + 0.5, 0]]
        assert p == record


def test_a_cuda_kernel_gets_its_constants_its_name_and_nvrtc_s_options():
    code = "#pragma unroll loop_unroll_factor_a\n#pragma unroll loop_unroll_factor_b\n__global__ void f() { T x; }"
    given = dict.fromkeys([*interface._kernel_options, *interface._device_options]) | {
        "arguments": [],
        "problem_size": 1000,
        "smem_args": {"size": "4 * N"},
        "compiler_options": ["-O3", "-Xcompiler=-Wall", "-Xptxas", "-O1", "--use_fast_math"],
    }
    params = {"loop_unroll_factor_a": 0, "loop_unroll_factor_b": 4, "T": "float", "N": 8}
    instance = Kernel(core.KernelSource("f<T, N>", code, None), given).instantiate(params)
    assert (instance.name, instance.defines, instance.shared_bytes) == ("f<float, 8>", {"T": "float"}, 32)
    assert instance.options.split() == ["--ptxas-options=-O1", "--use_fast_math"]
    assert "constexpr int loop_unroll_factor_b = 4;" in instance.code
    assert instance.code.count("#pragma") == 1


def test_the_sequential_runner_takes_values_that_are_not_listed():
    options = interface.Options(problem_size=1, arguments=TWICE[3])
    runner = SequentialRunner(core.KernelSource("twice", FAULTY, None), options, interface.Options(), 3, None)
    results = runner.run([[-2], [-5]], interface.Options(tune_params={"fault": [0]}))
    assert [result["times"] for result in results] == [[12] * 3, [15] * 3]


def test_a_forked_process_gets_workers_of_its_own():
    run_kernel(*TWICE, {"fault": 0})
    with multiprocessing.get_context("fork").Pool(1) as pool:
        outputs = pool.apply_async(run_kernel, (*TWICE, {"fault": 0})).get(timeout=120)
    np.testing.assert_array_equal(outputs[0], ANSWER[0])
    np.testing.assert_array_equal(run_kernel(*TWICE[:3], [X * 0, X], {"fault": 0})[0], 2 * X)


def test_the_launcher_passes_arguments_and_the_exit_status():
    Path("folder").mkdir()
    Path("folder/beside.py").write_text("from kernel_tuner.observers.nvml import NVMLObserver as N")
    Path("folder/s.py").write_text("import sys, beside; print(beside.N.__module__, sys.argv[1:]); sys.exit(7)")
    launcher = [sys.executable, "-m", "hone.kernel_tuner"]
    ran = subprocess.run([*launcher, "folder/s.py", "-m", "x"], capture_output=True, text=True, check=False)
    assert (ran.returncode, ran.stdout) == (7, "hone.kernel_tuner.observers.nvml ['-m', 'x']\n")
    assert subprocess.run([*launcher, "-m", "folder.beside"], check=False).returncode == 0
    assert subprocess.run([*launcher, "gone.py"], check=False).returncode == 2
