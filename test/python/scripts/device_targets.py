import json
import subprocess

import numpy as np
from kernel_tuner import create_device_targets, store_results, tune_kernel

source = """
float cost(int* out) { *out = x; return 1 + (x - 3) * (x - 3) + y; }
"""
arguments = [np.zeros(1, np.int32)]
tune_params = {"x": [2, 3], "y": [0, 0.01, 1]}
results, env = tune_kernel("cost", source, 1, arguments, tune_params)
store_results("top.json", "cost", source, tune_params, (4, 5), results, {"device_name": "A 100-x"})
store_results("top.json", "cost", source, tune_params, 9, results[:1], {"device_name": "B"})
create_device_targets("targets.h", "top.json")
with open("top.json") as file:
    facts = [json.load(file)]
for target in ("-DTARGET_A_100_x", "-DTARGET_B", "-Dkernel_tuner"):
    command = ["cc", "-E", "-P", "-include", "targets.h", target, "-"]
    facts.append(subprocess.run(command, input="x y", capture_output=True, text=True, check=True).stdout)
