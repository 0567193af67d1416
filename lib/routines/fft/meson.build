# Their order is a part of the identity of stored results.
kernels = ['fft.cl', 'fft_pass.cl', 'fft_radix.cl', 'fft_stage.cl', 'fft_tile.cl', 'fft_weigh.cl']
winners = ['fft_winners.json']
sources = files(
  'c_call.cpp',
  'call.cpp',
  'config.cpp',
  'miniature.cpp',
  'plan.cpp',
  'problem.cpp',
  'reference.cpp',
  'routine.cpp',
  'steps.cpp',
  'tile.cpp',
)
