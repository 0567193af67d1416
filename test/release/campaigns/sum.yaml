routine: sum
variables: {n: 1000}
search: {max_evals: 1}
