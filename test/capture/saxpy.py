#!/usr/bin/python3
"""A PyOpenCL script to capture. Its second kernel is one that PyOpenCL writes, with an include of its own."""

import numpy as np
import pyopencl as cl
import pyopencl.array

context = cl.Context(cl.get_platforms()[0].get_devices()[:1])
queue = cl.CommandQueue(context)
x = cl.array.to_device(queue, np.linspace(0, 1, 96, dtype=np.float32))
y = cl.array.to_device(queue, np.ones(96, dtype=np.float32))
source = "kernel void saxpy(global float* y, global float* x, float a) { int i = get_global_id(0); y[i] += a * x[i]; }"
cl.Program(context, source).build().saxpy(queue, (96,), None, y.data, x.data, np.float32(0.3))
print((y * np.complex64(2j)).get().tolist())
