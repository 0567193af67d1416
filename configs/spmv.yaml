# A sparse matrix times a vector, over four generated matrices. It shows a sweep over listed cases, and sizes
# that follow other buffers.
version: 1

variables:
  entries: 2**24      # about so many in each matrix
  usual: 4            # in most rows
  extra: 0            # and so many more in every 1000th
  rows: entries // usual

sweep:
  - {usual: 4}
  - {usual: 32}
  - {usual: 512}
  - {usual: 16, extra: 4000}

parameters:
  BLOCK: [128, 256]
  TEAM: [1, 2, 4, 8, 16, 32, 64]

arguments:
  starts: {type: int, shape: [rows + 1], fill: "usual * i + extra * ceil_div(i, 1000)"}
  columns:            # in a band that drifts from the first column to the last
    type: int
    shape: ["usual * rows + extra * ceil_div(rows, 1000)"]
    fill: (i // usual + i * 7 % 256) % rows
  values: {type: float, shape: [len(columns)]}
  x: {type: float, shape: [rows]}
  y: {type: float, shape: [rows], role: output}
  row_count: {type: int, value: len(starts) - 1}

kernels:
  - source: spmv.cl
    name: spmv
    args: &operands [y, starts, columns, values, x, row_count]
    global: [len(y) * TEAM]
    local: [BLOCK]

verify:
  host:
    args: *operands
    code: |
      void multiply(double* y, const int* starts, const int* columns, const float* values, const float* x, int rows)
      {
          for (int row = 0; row < rows; ++row)
              for (int k = starts[row]; k < starts[row + 1]; ++k)
                  y[row] += (double)values[k] * x[columns[k]];
      }
  types: {y: double}

metrics:
  GFLOP/s: 2 * len(values) / time / 1e6
