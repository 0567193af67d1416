import numpy as np
from kernel_tuner import tune_kernel

n = np.int32(1000)
a, b = np.random.default_rng(1).random((2, n), dtype=np.float32)
arguments = [np.zeros_like(a), a, b, n]
tune_params = {"block_size_x": [32, 64, 1 << 20]}
results, env = tune_kernel("add", "kernels/add.cl", n, arguments, tune_params, answer=[a + b, None, None, None])
