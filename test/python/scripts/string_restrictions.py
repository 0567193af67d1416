import numpy as np
from kernel_tuner import tune_kernel

source = """
float cost(int* out) { *out = x; return 1 + (x - 3) * (x - 3) + y; }
"""
arguments = [np.zeros(1, np.int32)]
tune_params = {"x": list(np.arange(1, 6)), "y": [0, 2], "kind": ["odd", "even"]}
restrictions = ["1 < x + y <= 5", "(kind == 'odd') == (x % 2 == 1)", "x != 4"]
results, env = tune_kernel("cost", source, 1, arguments, tune_params, restrictions=restrictions, cache="cache")
facts = [result["time"] for result in results], env["best_config"]["x"]
