import numpy as np
from kernel_tuner import tune_kernel, util

n = np.int32(1000)
a, b = np.random.default_rng(1).random((2, n), dtype=np.float32)
arguments = [np.zeros_like(a), a, b, n]
tune_params = {"threads": [64, 1 << 20]}
options = {"block_size_names": ["threads"], "cache": "cache"}
results, env = tune_kernel("add", "kernels/add.cl", 1000, arguments, tune_params, **options)
facts = [isinstance(result.get("__error__"), util.InvalidConfig) for result in results]
facts += [util.get_best_config(results, "time")["threads"], util.get_config_string({"a": 1, "b": 0.12345})]
