tools_includes = include_directories('.')

hone_worker = executable(
  'hone-worker', 'worker/main.cpp',
  dependencies: internal_dep, install: true, install_dir: worker_dir,
)

if mpi_dep.found()
  hone_mpi = shared_module(
    'hone-mpi', mpi_module_sources, name_prefix: '',
    include_directories: lib_includes, dependencies: mpi_dep, install: true, install_dir: worker_dir,
  )
endif

# It is loaded into users' programs, so it needs no library of Hone's, and shows only the one symbol of a driver.
# Its own libstdc++ keeps it from the older one that a program may bring.
hone_capture = shared_module(
  'hone-capture',
  files(
    'capture/dispatch.cpp',
    'capture/driver.cpp',
    'capture/includes.cpp',
    'capture/kernels.cpp',
    'capture/launches.cpp',
    'capture/memory.cpp',
    'capture/programs.cpp',
    'capture/queues.cpp',
    'capture/snapshot.cpp',
    'capture/tally.cpp',
    '../lib/base/option_words.cpp',
    '../lib/base/wire.cpp',
    '../lib/capture/compiler_options.cpp',
  ),
  name_prefix: '', include_directories: [lib_includes, tools_includes],
  dependencies: [threads_dep, dl_dep, opencl_dep.partial_dependency(compile_args: true, includes: true)],
  link_args: [
    cpp.get_supported_link_arguments('-static-libstdc++'), '-Wl,-z,nodelete',
    '-Wl,--version-script=' + meson.current_source_dir() / 'capture/exports.map',
  ],
  link_depends: 'capture/exports.map', install: true, install_dir: worker_dir,
)

hone_cli = executable(
  'hone',
  files(
    'cli/best.cpp',
    'cli/campaign_flags.cpp',
    'cli/capture.cpp',
    'cli/check.cpp',
    'cli/command_line.cpp',
    'cli/compare.cpp',
    'cli/devices.cpp',
    'cli/embed.cpp',
    'cli/export.cpp',
    'cli/init.cpp',
    'cli/import.cpp',
    'cli/main.cpp',
    'cli/objective_flags.cpp',
    'cli/output.cpp',
    'cli/profile.cpp',
    'cli/progress_line.cpp',
    'cli/ranks.cpp',
    'cli/replay.cpp',
    'cli/replay_results.cpp',
    'cli/report.cpp',
    'cli/run.cpp',
    'cli/runs.cpp',
    'cli/selection.cpp',
    'cli/selection_results.cpp',
    'cli/selftest.cpp',
    'cli/shipping.cpp',
    'cli/terminal.cpp',
    'cli/tune.cpp',
  ),
  include_directories: tools_includes, dependencies: [internal_dep, cli11_dep, precompiled['product']], install: true,
  # Whoever builds the program gets the driver that it names to a captured one.
  link_depends: hone_capture,
)

executable(
  'routine-programs', 'cross/programs.cpp',
  dependencies: [internal_dep, precompiled['tests']], override_options: ['optimization=0'], build_by_default: false,
)

subdir('bench')
