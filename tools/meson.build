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

hone_cli = executable(
  'hone',
  files(
    'cli/best.cpp',
    'cli/campaign_flags.cpp',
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
)

executable(
  'routine-programs', 'cross/programs.cpp',
  dependencies: [internal_dep, precompiled['tests']], override_options: ['optimization=0'], build_by_default: false,
)

subdir('bench')
