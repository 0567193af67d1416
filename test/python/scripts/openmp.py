import numpy as np
from kernel_tuner import run_kernel, tune_kernel

source = """
#include <omp.h>
float count(long* total, double* x, int n) {
    double start = omp_get_wtime();
    long above = 0;
    #pragma omp parallel for num_threads(threads) reduction(+ : above)
    for (int i = 0; i < n; i++)
        above += x[i] > 0.5;
    total[0] = above;
    total[1] = threads;
    return (omp_get_wtime() - start) * 1e3;
}"""
x = np.random.default_rng(4).random(5000)
options = {"compiler": "g++", "compiler_options": ["-fopenmp", "-O3"]}
total = np.zeros(2, np.int64)
outputs = run_kernel("count", source, 1, [total, x, np.int32(x.size)], {"threads": 2}, **options)
facts = total.tolist()
results, env = tune_kernel("count", source, 1, [total, x, np.int32(x.size)], {"threads": [1, 2]}, **options)
