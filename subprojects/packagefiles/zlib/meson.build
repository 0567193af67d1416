project('zlib', 'c', default_options: ['warning_level=0', 'werror=false'])

library = static_library(
  'zlib',
  'adler32.c', 'compress.c', 'crc32.c', 'deflate.c', 'gzclose.c', 'gzlib.c', 'gzread.c', 'gzwrite.c',
  'infback.c', 'inffast.c', 'inflate.c', 'inftrees.c', 'trees.c', 'uncompr.c', 'zutil.c',
  include_directories: '.', pic: true, gnu_symbol_visibility: 'hidden', override_options: ['unity=off'],
  c_args: '-DHAVE_UNISTD_H',
)
meson.override_dependency('zlib', declare_dependency(include_directories: '.', link_with: library))
