import numpy as np
from kernel_tuner import run_kernel, tune_kernel

source = """
__kernel void fill(__global REAL* out) { out[get_global_id(0)] = VALUE + BONUS; }
"""
defines = {"REAL": "precision", "VALUE": "level * 0.5", "BONUS": lambda p: len(p["precision"])}
problem = ("fill", source, 16, [np.zeros(16, np.int32)])
options = {"defines": defines}
outputs = run_kernel(*problem, {"block_size_x": 4, "precision": "int", "level": 3}, **options)
tune_params = {"block_size_x": [4], "precision": ["int", "unsigned int"], "level": [0.25]}
results, env = tune_kernel(*problem, tune_params, cache="cache", **options)
