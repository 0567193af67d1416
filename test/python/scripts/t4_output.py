import json

import numpy as np
from kernel_tuner import tune_kernel
from kernel_tuner.file_utils import store_output_file

source = """
float cost(int* out) { *out = x; return 1 + (x - 3) * (x - 3) + y; }
"""
arguments = [np.zeros(1, np.int32)]
tune_params = {"x": [2, 3], "y": [0]}
results, env = tune_kernel("cost", source, 1, arguments, tune_params, metrics={"rate": lambda p: 1 / p["time"]})
store_output_file("out/results", results, tune_params)
with open("out/results.json") as file:
    facts = json.load(file)
for result in facts["results"]:
    result["times"], result["timestamp"] = sorted(result["times"]), None
