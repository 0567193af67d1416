import numpy as np
from kernel_tuner import tune_kernel

n = np.int32(1000)
a, b = np.random.default_rng(1).random((2, n), dtype=np.float32)
arguments = [np.zeros_like(a), a, b, n]
metrics = {
    "GFLOP/s": lambda p: int(n) / 1e6 / p["time"],
    "twice": "2 * block_size_x",
    "both": lambda p: p["twice"] + 0.5,
}
tune_params = {"block_size_x": [32, 64]}
options = {"metrics": metrics, "objective": "both", "objective_higher_is_better": True, "iterations": 3}
results, env = tune_kernel("add", "kernels/add.cl", 1000, arguments, tune_params, cache="cache", **options)
facts = env["best_config"]["both"], len(results[0]["times"])
