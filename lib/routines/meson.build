sources = files(
  'gemm_plan.cpp',
  'gemm_problem.cpp',
  'gemm_reference.cpp',
  'gemm_routine.cpp',
  'gemm_tuning.cpp',
  'routine.cpp',
)
