sources = files(
  'expdist_plan.cpp',
  'expdist_problem.cpp',
  'expdist_reference.cpp',
  'expdist_routine.cpp',
  'gemm_plan.cpp',
  'gemm_problem.cpp',
  'gemm_reference.cpp',
  'gemm_routine.cpp',
  'gemm_tuning.cpp',
  'routine.cpp',
)
