# Those that are no routine's. A routine lists its own in lib/routines/NAME/meson.build.
kernel_files = custom_target(
  input: files('compare.cl', 'compare.cu', 'hone/compensated.cl', 'standard.cuh'),
  output: 'kernel_files.cpp',
  command: [embed, '--function', 'hone::detail::kernel_files', '--output', '@OUTPUT@', '@INPUT@'],
)
