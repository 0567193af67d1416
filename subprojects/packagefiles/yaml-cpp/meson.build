project('yaml-cpp', 'cpp', default_options: ['warning_level=0', 'werror=false'])

library = static_library(
  'yaml-cpp',
  'src/binary.cpp', 'src/convert.cpp', 'src/depthguard.cpp', 'src/directives.cpp', 'src/emit.cpp',
  'src/emitfromevents.cpp', 'src/emitter.cpp', 'src/emitterstate.cpp', 'src/emitterutils.cpp',
  'src/exceptions.cpp', 'src/exp.cpp', 'src/memory.cpp', 'src/node.cpp', 'src/node_data.cpp',
  'src/nodebuilder.cpp', 'src/nodeevents.cpp', 'src/null.cpp', 'src/ostream_wrapper.cpp', 'src/parse.cpp',
  'src/parser.cpp', 'src/regex_yaml.cpp', 'src/scanner.cpp', 'src/scanscalar.cpp', 'src/scantag.cpp',
  'src/scantoken.cpp', 'src/simplekey.cpp', 'src/singledocparser.cpp', 'src/stream.cpp', 'src/tag.cpp',
  include_directories: 'include', pic: true, gnu_symbol_visibility: 'hidden', override_options: ['unity=off'],
)
meson.override_dependency('yaml-cpp', declare_dependency(include_directories: 'include', link_with: library))
