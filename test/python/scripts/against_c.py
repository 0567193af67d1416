import numpy as np
from kernel_tuner import run_kernel, tune_kernel

reference = """
extern "C" float blur(float* out, float* in, int width, int height) {
    for (int y = 1; y < height - 1; y++)
        for (int x = 1; x < width - 1; x++)
            out[y * width + x] = (in[y * width + x - 1] + in[y * width + x + 1] + in[(y - 1) * width + x]) / 4;
    return 0;
}"""
kernel = """
__kernel void blur(__global float* out, __global float* in, int width, int height) {
    int x = get_global_id(0), y = get_global_id(1);
    if (x > 0 && y > 0 && x < width - 1 && y < height - 1)
        out[y * width + x] = (in[y * width + x - 1] + in[y * width + x + 1] + in[(y - 1) * width + x]) / 4;
}"""
image = np.random.default_rng(3).random((20, 30), dtype=np.float32)
rest = [image, np.int32(30), np.int32(20)]
outputs = run_kernel("blur", reference, 1, [np.full_like(image, 7), *rest], {}, lang="C")
results, env = tune_kernel(
    "blur",
    kernel,
    (30, 20),
    [np.full_like(image, 7), *rest],
    {"block_size_x": [8], "block_size_y": [2, 8]},
    answer=[outputs[0], None, None, None],
)
