routine: gemm
variables: {m: 16, n: 24, k: 8}
search: {max_evals: 1}
