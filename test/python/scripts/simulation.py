import numpy as np
from kernel_tuner import tune_kernel

source = """
float cost(int* out) { *out = x; return 1 + (x - 3) * (x - 3) + y; }
"""
arguments = [np.zeros(1, np.int32)]
problem = ("cost", source, 1, arguments, {"x": [1, 2, 3], "y": [0, 2]})
tune_kernel(*problem, cache="cache", quiet=True)
options = {"strategy": "random_sample", "strategy_options": {"fraction": 1}}
results, env = tune_kernel(*problem, cache="cache", simulation_mode=True, **options)
results.sort(key=lambda result: (result["x"], result["y"]))
facts = env["simulation"], env["best_config"]["time"], env["simulated_time"] > 0
