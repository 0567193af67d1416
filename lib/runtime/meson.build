shipped_files = custom_target(
  input: files(
    '../../configs/expdist_winners.json',
    '../../configs/dot_winners.json',
    '../../configs/fft_winners.json',
    '../../configs/gemm_winners.json',
    '../../configs/sum_winners.json',
  ),
  output: 'shipped_files.cpp',
  command: [embed, '--function', 'hone::detail::shipped_files', '--output', '@OUTPUT@', '@INPUT@'],
)

sources = [shipped_files] + files(
  'call_cache.cpp',
  'caller_memory.cpp',
  'launcher.cpp',
  'lookup.cpp',
  'prepare.cpp',
  'program_cache.cpp',
  'routine_call.cpp',
  'routine_winners.cpp',
)
