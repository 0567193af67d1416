import numpy as np
from kernel_tuner import run_kernel

source = """
__kernel void describe(__global int* out) {
    if (get_global_id(0) + get_global_id(1) + get_global_id(2) > 0)
        return;
    int macros[] = {grid_size_x, grid_size_y, grid_size_z, W, H, block_size_z, kernel_tuner};
    for (int i = 0; i < 7; i++)
        out[i] = macros[i];
    for (int i = 0; i < 3; i++) {
        out[7 + i] = get_num_groups(i);
        out[10 + i] = get_local_size(i);
    }
}"""
problem = ("describe", source, (100, "H * 5 + 1", 7), [np.zeros(13, np.int32)])
outputs = [
    *run_kernel(*problem, {"W": 8, "H": 2}, block_size_names=["W", "H"]),
    *run_kernel(*problem, {"H": 3}, block_size_names=["W", "H"], grid_div_x=["H * 4", 2], grid_div_z=lambda p: p["H"]),
]
