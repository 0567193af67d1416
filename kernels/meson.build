kernel_files = custom_target(
  input: files(
    'compare.cl',
    'expdist.cl',
    'expdist_math.cl',
    'expdist_points.cl',
    'expdist_terms.cl',
    'gemm.cl',
    'gemm_mma.cl',
    'gemm_pack.cl',
    'gemm_tensor.cl',
    'gemm_tiled.cl',
    'gemm_vector.cl',
    'gemm_wgmma.cl',
  ),
  output: 'kernel_files.cpp',
  command: [embed, '--function', 'hone::detail::kernel_files', '--output', '@OUTPUT@', '@INPUT@'],
)
