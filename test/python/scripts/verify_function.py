import numpy as np
from kernel_tuner import tune_kernel

source = """
__kernel void partial_sums(__global float* sums, __global const float* x) {
    float sum = 0;
    for (int i = get_global_id(0); i < 512; i += block_size_x * grid_size_x)
        sum += x[i];
    sums[get_global_id(0)] = sum;
    for (int i = get_global_id(0) + get_global_size(0); i < 64; i += get_global_size(0))
        sums[i] = 0;
}"""
x = np.random.default_rng(5).random(512, dtype=np.float32)
seen = set()


def adds_up(answer, result, atol=None):
    seen.add((int(np.count_nonzero(result[0])), result[1], atol))
    return np.isclose(answer[0], result[0].sum(), atol=atol)


tune_params = {"block_size_x": [8], "groups": [2, 8]}
options = {"grid_div_x": [], "answer": [x.sum(), None], "verify": adds_up, "atol": 1e-3}
results, env = tune_kernel("partial_sums", source, "groups", [np.zeros(64, np.float32), x], tune_params, **options)
facts = sorted(seen)
