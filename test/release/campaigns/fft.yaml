routine: fft
variables: {shape: [4, 12]}
search: {max_evals: 1}
