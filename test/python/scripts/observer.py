import numpy as np
from kernel_tuner import tune_kernel
from kernel_tuner.observers import BenchmarkObserver

source = """
float cost(int* out) { *out = x; return 1 + (x - 3) * (x - 3) + y; }
"""
arguments = [np.zeros(1, np.int32)]


class Square(BenchmarkObserver):
    def register_configuration(self, params):
        self.x = params["x"]

    def get_results(self):
        return {"square": float(self.x**2)}


options = {"observers": [Square()], "objectives": {"time": False, "square": False}}
results, env = tune_kernel("cost", source, 1, arguments, {"x": [2, 3, 4], "y": [0]}, **options)
facts = sorted((result["x"], result["square"]) for result in env["best_config"])
