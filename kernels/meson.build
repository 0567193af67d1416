kernel_files = custom_target(
  input: files(
    'compare.cl',
  ),
  output: 'kernel_files.cpp',
  command: [embed, '--function', 'hone::detail::kernel_files', '--output', '@OUTPUT@', '@INPUT@'],
)
