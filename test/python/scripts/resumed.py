import numpy as np
from kernel_tuner import tune_kernel

n = np.int32(1000)
a, b = np.random.default_rng(1).random((2, n), dtype=np.float32)
arguments = [np.zeros_like(a), a, b, n]
for blocks in ([32], [32, 64]):
    results, env = tune_kernel("add", "kernels/add.cl", [1000], arguments, {"block_size_x": blocks}, cache="cache.json")
facts = [result["compile_time"] > 0 for result in results]
