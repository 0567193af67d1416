# The worker is found relative to the program or library that starts it, so an installation can be moved.
worker_dir = get_option('libexecdir') / 'hone'
foreach place : ['bindir', 'libdir']
  path = run_command(
    import('python').find_installation(), '-c', 'import os, sys; print(os.path.relpath(*sys.argv[1:]))',
    get_option('prefix') / worker_dir, get_option('prefix') / get_option(place),
    check: true,
  ).stdout().strip()
  set_variable('worker_from_' + place, path)
endforeach
configure_file(
  output: 'install_layout.hpp',
  configuration: {
    'HONE_WORKER_FROM_BINDIR': '"@0@"'.format(worker_from_bindir),
    'HONE_WORKER_FROM_LIBDIR': '"@0@"'.format(worker_from_libdir),
  },
)

sources = files(
  'build_cache.cpp',
  'build_order.cpp',
  'build_queue.cpp',
  'default_check.cpp',
  'describer.cpp',
  'device_runner.cpp',
  'device_set.cpp',
  'merge_policy.cpp',
  'pool.cpp',
  'pool_source.cpp',
  'sizing.cpp',
  'supervisor.cpp',
  'time_limits.cpp',
  'worker_link.cpp',
  'worker_pauser.cpp',
)
