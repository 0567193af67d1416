import numpy as np
from kernel_tuner import tune_kernel

source = """
float cost(int* out) { *out = x; return 1 + (x - 3) * (x - 3) + y; }
"""
arguments = [np.zeros(1, np.int32)]


def is_small(p):
    return sum(p.values()) < 4


results, env = tune_kernel("cost", source, 1, arguments, {"x": [1, 2, 3], "y": [0, 2]}, restrictions=is_small)
facts = [result["time"] for result in results]
