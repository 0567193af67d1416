project('sqlite3', 'c', default_options: ['warning_level=0', 'werror=false'])

library = static_library(
  'sqlite3',
  'sqlite3.c',
  include_directories: '.', pic: true, gnu_symbol_visibility: 'hidden', override_options: ['unity=off'],
  c_args: '-DSQLITE_OMIT_LOAD_EXTENSION', dependencies: dependency('threads'),
)
meson.override_dependency('sqlite3', declare_dependency(include_directories: '.', link_with: library))
