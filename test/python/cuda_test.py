"""These need a GPU, and run only if $HONE_DEVICE is cuda."""

import os
from pathlib import Path

import numpy as np
import pytest

import hone
from hone.kernel_tuner import run_kernel, tune_kernel, util
from hone.kernel_tuner.observers.nvml import NVMLObserver
from hone.kernel_tuner.observers.register import RegisterObserver

pytestmark = pytest.mark.skipif(os.environ.get("HONE_DEVICE") != "cuda", reason="it needs a GPU")

REFERENCE = """
void smooth(double* y, const double* x, const double* weights, int n) {
    for (int i = 0; i < n; i++)
        for (int k = 0; k < 4; k++)
            y[i] += weights[k] * x[i + k];
}"""
KERNEL = """
#include <cuda_fp16.h>
#include <stdint.h>
__constant__ double weights[4];
template <typename T, int Stride>
__global__ void smooth(T* y, const T* x, int64_t n) {
    extern __shared__ double staged[];
    const int i = blockIdx.x * block_size_x + threadIdx.x;
    if (i >= n)
        return;
    T& sum = staged[threadIdx.x * Stride] = __half2float(__float2half(0));
    #pragma unroll loop_unroll_factor_k
    for (int k = 0; k < 4; k++)
        sum += weights[k] * x[i + k];
    y[i] += sum;
}"""


def test_a_templated_kernel_with_constant_and_shared_memory_agrees_with_c():
    n, random = np.int32(100_003), np.random.default_rng(0)
    y, x, weights = random.random(n), random.random(n + 3), random.random(4)
    answer = run_kernel("smooth", REFERENCE, 1, [y.copy(), x, weights, n], {})[0]
    problem = ("smooth<real, stride>", KERNEL, n, [y, x, n])
    options = {"cmem_args": {"weights": weights}, "smem_args": {"size": "8 * block_size_x * stride"}}
    tune_params = {"block_size_x": [256], "real": ["double"], "stride": [1, 33, 999], "loop_unroll_factor_k": [0, 2]}
    results, env = tune_kernel(
        *problem, tune_params, answer=[answer, None, None], observers=[RegisterObserver()], **options
    )
    assert [isinstance(result["time"], util.RuntimeFailedConfig) for result in results] == [False] * 4 + [True] * 2
    assert 0 < env["best_config"]["num_regs"] < 256
    best = {name: env["best_config"][name] for name in tune_params}
    np.testing.assert_allclose(run_kernel(*problem, best, **options)[0], answer, rtol=1e-14)

    with pytest.raises(RuntimeError, match="1 of 100003 values are wrong"):
        answer[77] += 1e-3
        tune_kernel(*problem, {name: [value] for name, value in best.items()}, answer=[answer, None, None], **options)


def test_nvml_gives_power_and_clocks():
    source = "__global__ void f(float* y) { y[blockIdx.x * 256 + threadIdx.x] += 1; }"
    observers = [NVMLObserver(["nvml_power", "nvml_energy", "core_freq", "temperature"], device=0)]
    tune_params = {"block_size_x": [256]}
    (result,), _ = tune_kernel("f", source, 1 << 22, [np.zeros(1 << 22, "f4")], tune_params, observers=observers)
    assert result["nvml_power"] > 1 and result["nvml_energy"] > 0
    assert result["core_freq"] > 100 and result["temperature"] > 0


def test_a_campaign_is_tuned_and_stored_with_its_registers_and_spills():
    campaign = Path(__file__).parents[2] / "configs/stencil_cuda.yaml"
    tuning = hone.tune(campaign)
    assert tuning.best.verified and {result.status for result in tuning.results} == {"ok"}
    assert tuning.best.observed["registers"] > 0 and tuning.best.observed["spill_bytes"] == 0
    assert hone.tune(campaign).reused == 25
