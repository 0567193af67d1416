kernels = [
  'gemm.cl', 'gemm_async.cl', 'gemm_bulk.cl', 'gemm_mma.cl', 'gemm_pack.cl',
  'gemm_tensor.cl', 'gemm_tiled.cl', 'gemm_vector.cl', 'gemm_wgmma.cl',
]
winners = ['gemm_winners.json']
sources = files(
  'c_call.cpp',
  'call.cpp',
  'config.cpp',
  'matrices.cpp',
  'miniature.cpp',
  'plan.cpp',
  'problem.cpp',
  'reference.cpp',
  'routine.cpp',
  'profiler/distribution.cpp',
  'profiler/profiler.cpp',
  'profiler/providers.cpp',
  'profiler/rows.cpp',
  'profiler/sweep.cpp',
)
