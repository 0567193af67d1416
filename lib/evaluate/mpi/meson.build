# Only this file knows MPI. It is built as a module of its own, which is loaded under a launcher alone.
mpi_module_sources = files('module.cpp')

sources = files(
  'coordinator.cpp',
  'division.cpp',
  'messages.cpp',
  'rank_evaluator.cpp',
  'rank_server.cpp',
  'transport.cpp',
)
