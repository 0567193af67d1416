project('xxhash', 'c', default_options: ['warning_level=0', 'werror=false'])

library = static_library(
  'xxhash',
  'xxhash.c',
  include_directories: '.', pic: true, gnu_symbol_visibility: 'hidden', override_options: ['unity=off'],
)
meson.override_dependency('libxxhash', declare_dependency(include_directories: '.', link_with: library))
