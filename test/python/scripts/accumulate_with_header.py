import numpy as np
from kernel_tuner import run_kernel, tune_kernel

n, a = np.int32(777), np.float32(0.5)
x, y = np.random.default_rng(2).random((2, n), dtype=np.float32)
problem = ("saxpy", ["kernels/saxpy.cl", "kernels/scale.cl"], n, [y, x, a, n])
options = {"grid_div_x": ["block_size_x", "tile"], "compiler_options": ["-I."]}
outputs = run_kernel(*problem, {"block_size_x": 16, "tile": 3}, **options)
answer = [y + a * x, None, None, None]
results, env = tune_kernel(*problem, {"block_size_x": [16], "tile": [1, 3]}, answer=answer, **options)
