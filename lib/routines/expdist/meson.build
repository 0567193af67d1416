kernels = ['expdist.cl', 'expdist_math.cl', 'expdist_points.cl', 'expdist_terms.cl']
winners = ['expdist_winners.json']
sources = files(
  'c_call.cpp',
  'call.cpp',
  'inputs.cpp',
  'object.cpp',
  'plan.cpp',
  'problem.cpp',
  'reference.cpp',
  'routine.cpp',
  'workbench.cpp',
)
