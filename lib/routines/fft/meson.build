kernels = ['fft.cl', 'fft_pass.cl', 'fft_radix.cl', 'fft_stage.cl', 'fft_tile.cl', 'fft_weigh.cl']
kernels += ['fft_offset_pass.cl', 'fft_untangle.cl', 'fft_view.cl']
winners = ['fft_winners.json']
sources = files(
  'arrays.cpp',
  'c_call.cpp',
  'call.cpp',
  'config.cpp',
  'layout.cpp',
  'miniature.cpp',
  'plan.cpp',
  'problem.cpp',
  'programs.cpp',
  'reference.cpp',
  'routine.cpp',
  'steps.cpp',
  'tile.cpp',
  'view.cpp',
)
