import numpy as np
from kernel_tuner import run_kernel, tune_kernel


def generate(p):
    body = "".join(f"out[i * {p['width']} + {k}] = i * {p['width']} + {k};" for k in range(p["width"]))
    return "__kernel void count(__global int* out) { int i = get_global_id(0); " + body + " }"


problem = ("count", generate, lambda p: 96 // p["width"], [np.zeros(96, np.int32)])
outputs = run_kernel(*problem, {"block_size_x": 8, "width": 4}, lang="OpenCL")
answer = [np.arange(96, dtype=np.int32)]
tune_params = {"block_size_x": [8], "width": [1, 3]}
results, env = tune_kernel(*problem, tune_params, lang="OpenCL", answer=answer, cache="cache")
