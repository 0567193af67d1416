tools_includes = include_directories('.')

hone_worker = executable(
  'hone-worker', 'worker/main.cpp',
  dependencies: internal_dep, install: true, install_dir: worker_dir,
)

hone_cli = executable(
  'hone',
  files(
    'cli/campaign_flags.cpp',
    'cli/check.cpp',
    'cli/command_line.cpp',
    'cli/devices.cpp',
    'cli/init.cpp',
    'cli/progress_line.cpp',
    'cli/run.cpp',
    'cli/terminal.cpp',
    'cli/tune.cpp',
    'cli/main.cpp',
  ),
  include_directories: tools_includes, dependencies: [internal_dep, cli11_dep], install: true,
)
