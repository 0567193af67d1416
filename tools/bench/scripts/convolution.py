"""An ordinary Kernel Tuner script, for tools/bench/script_speed.py. It prints one line of JSON at its end."""

import json
import time
from pathlib import Path

import numpy as np
from kernel_tuner import run_kernel, tune_kernel

SIZE, FILTER = 4096, 7
random = np.random.default_rng(0)
image = random.random((SIZE + FILTER - 1, SIZE + FILTER - 1), dtype=np.float32)
problem = ("convolve", str(Path(__file__).with_suffix(".cu")), (SIZE, SIZE), [np.zeros((SIZE, SIZE), "f4"), image])
options = {
    "grid_div_x": ["block_size_x", "tile_size_x"],
    "grid_div_y": ["block_size_y", "tile_size_y"],
    "cmem_args": {"weights": random.random(FILTER * FILTER, dtype=np.float32)},
}
tune_params = {
    "block_size_x": [16, 32, 64, 128],
    "block_size_y": [2, 4, 8, 16],
    "tile_size_x": [1, 2, 4],
    "tile_size_y": [1, 2, 4],
    "padding": [0, 1],
}
restrictions = [
    "64 <= block_size_x * block_size_y <= 512",
    "(block_size_x * tile_size_x + 7) * (block_size_y * tile_size_y + 6) * 4 <= 48 * 1024",
]


def key_of(result: dict[str, float]) -> str:
    return ",".join(str(result[name]) for name in tune_params)


started = time.perf_counter()
plain = {"block_size_x": 16, "block_size_y": 16, "tile_size_x": 1, "tile_size_y": 1, "padding": 0}
answer = [run_kernel(*problem, plain, **options)[0], None]
metrics = {"GFLOP/s": lambda p: 2 * SIZE**2 * FILTER**2 / 1e6 / p["time"]}
results, env = tune_kernel(*problem, tune_params, restrictions=restrictions, answer=answer, metrics=metrics, **options)
summary = {
    "device": env["device_name"],
    "seconds": time.perf_counter() - started,
    "winner": key_of(env["best_config"]),
    "totals_ms": {key: round(value) for key, value in env.items() if key.endswith("_time")},
    "times_ms": {key_of(result): result["time"] for result in results if "times" in result},
}
print(json.dumps(summary))
