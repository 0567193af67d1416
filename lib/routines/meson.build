routines = ['expdist', 'fft', 'gemm', 'sum']

# Each folder's meson.build sets `sources`, `kernels` (files of kernels/NAME) and `winners` (files of configs).
# Its code defines NAME_kinds(), and is given those files as NAME_files().
routine_calls = []
foreach routine : routines
  subdir(routine)
  embedded = []
  foreach file : kernels
    embedded += files('../../kernels' / routine / file)
  endforeach
  foreach file : winners
    embedded += files('../../configs' / file)
  endforeach
  sources += custom_target(
    input: embedded, output: routine + '_files.cpp',
    command: [embed, '--function', f'hone::detail::@routine@_files', '--output', '@OUTPUT@', '@INPUT@'],
  )
  module_libs += static_library(
    'routines_' + routine, sources, include_directories: lib_includes, dependencies: lib_deps, pic: true,
  )
  routine_calls += f'X(@routine@)'
endforeach

configure_file(
  output: 'routine_list.hpp', configuration: {'HONE_FOR_EACH_ROUTINE(X)': ' '.join(routine_calls)},
)
sources = files('registry.cpp')
