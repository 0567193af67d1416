# Time against error on an ill-conditioned dot product, with precision, method and fast math as parameters.
# It prints the Pareto front. Its best is the fastest within the bound: try --set max_error=1e-7.
version: 1

variables:
  twins: 2**19          # pairs of terms that cancel
  n: 2 * twins + 1
  condition: 1e6        # about the sum of the terms' magnitudes, over the result
  max_error: 1          # relative to the result

parameters:
  T: "['float', 'double'] if device.has_double else ['float']"
  METHOD: [naive, kahan, double_word]
  fast_math: [false, true]

arguments:
  # Each term comes twice, with opposite signs and far apart. Only the last one is left.
  x:
    type: float
    shape: [n]
    fill: "sin(i) if i < twins else -sin(i * 7919 % twins) if i < n - 1 else 0.4 * n / condition"
  y:
    type: float
    shape: [n]
    fill: "cos(0.7 * (i if i < twins else i * 7919 % twins)) if i < n - 1 else 0.999"
  result: {type: float2, shape: [1], role: output}
  parts: {type: T, shape: ["ceil_div(n, 256)", 2], role: scratch}
  count: {type: int, value: n}
  stretch: {type: int, value: 256}

kernels:
  - &first
    source: accuracy.cl
    name: add_stretches
    args: [parts, x, y, count, stretch]
    global: [n / 256]
    options: "{'-cl-fast-relaxed-math' if fast_math else ''}"
  - {<<: *first, name: add_parts, args: [result, parts, count, stretch], global: [1]}

verify:
  expected:             # computed in double, which holds the product of two floats exactly
    result: "x[n - 1] * y[n - 1] if i == 0 else 0"
  pairs: [result]       # hi + lo is compared, not each word
  rtol: max_error

objective: [{minimize: time}, {minimize: error_rel}]
