import numpy as np
from kernel_tuner import run_kernel

source = """
__kernel void blend(__global float2* z, __global short* columns, __global uchar* flags, long shift, double gain) {
    int i = get_global_id(0);
    z[i] = z[i].yx * (float)gain;
    columns[i] = i + shift;
    flags[i] = !flags[i];
}"""
z = (np.arange(6) + 2j).astype(np.complex64).reshape(2, 3)
arguments = [z, np.zeros((2, 3), np.int16), np.arange(6, dtype=np.uint8) % 2, np.int64(-4), np.float64(1.5)]
outputs = run_kernel("blend", source, 6, arguments, {"block_size_x": 2})
