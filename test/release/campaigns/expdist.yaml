routine: expdist
variables: {m: 16, n: 16}
search: {max_evals: 1}
