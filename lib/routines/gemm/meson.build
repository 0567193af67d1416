kernels = [
  'gemm.cl', 'gemm_async.cl', 'gemm_bulk.cl', 'gemm_direct.cl', 'gemm_element.cl', 'gemm_fragments.cl',
  'gemm_mma.cl', 'gemm_mma_unpacked.cl', 'gemm_pack.cl', 'gemm_tensor.cl', 'gemm_tiled.cl', 'gemm_unaligned.cl',
  'gemm_vector.cl', 'gemm_wgmma.cl',
]
winners = ['gemm_winners.json']
sources = files(
  'c_call.cpp',
  'call.cpp',
  'config.cpp',
  'defaults.cpp',
  'estimate.cpp',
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
