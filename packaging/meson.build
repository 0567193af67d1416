# Every installed file finds the others by a relative path, so an installation can be moved.

libhone = shared_library(
  'hone',
  dependencies: internal_dep.as_link_whole(),
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'exports.map',
  # Whoever builds the library gets the worker that it starts.
  link_depends: ['exports.map', hone_worker],
  version: meson.project_version(), soversion: 0, install: true,
)
hone_dep = declare_dependency(
  link_with: libhone, include_directories: include_directories('../lib/include'), dependencies: opencl_dep,
)
meson.override_dependency('hone', hone_dep)
meson.override_find_program('hone', hone_cli)

install_subdir('../lib/include/hone', install_dir: get_option('includedir'))
install_headers('../kernels/hone/compensated.cl', subdir: 'hone')
install_subdir('../configs', install_dir: get_option('datadir') / 'hone')
install_data('hone.bash', rename: 'hone', install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('hone.zsh', rename: '_hone', install_dir: get_option('datadir') / 'zsh/site-functions')

import('pkgconfig').generate(
  name: 'Hone', filebase: 'hone', description: 'An auto-tuner for OpenCL kernels',
  libraries: ['-L${libdir}', '-lhone'], requires: 'OpenCL',
)

# Not under libdir: that can be lib64, where Debian's CMake does not look.
cmake_dir = get_option('datadir') / 'cmake/Hone'
cmake_values = {'VERSION': meson.project_version()}
foreach place : ['bindir', 'libdir', 'includedir']
  path = run_command(
    import('python').find_installation(), '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
    get_option('prefix') / get_option(place), get_option('prefix') / cmake_dir,
    check: true,
  ).stdout().strip()
  cmake_values += {place.to_upper(): path}
endforeach
foreach name : ['HoneConfig.cmake', 'HoneConfigVersion.cmake']
  configure_file(input: name + '.in', output: name, install_dir: cmake_dir, configuration: cmake_values)
endforeach
