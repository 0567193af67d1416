project('fmt', 'cpp', default_options: ['warning_level=0', 'werror=false'])

library = static_library(
  'fmt',
  'src/format.cc',
  include_directories: 'include', pic: true, gnu_symbol_visibility: 'hidden', override_options: ['unity=off'],
)
meson.override_dependency('fmt', declare_dependency(include_directories: 'include', link_with: library))
