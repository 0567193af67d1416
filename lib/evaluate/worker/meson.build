sources = files(
  'energy_observer.cpp',
  'guards.cpp',
  'measurer.cpp',
  'messages.cpp',
  'operand.cpp',
  'precompile.cpp',
  'resource_observer.cpp',
  'runner.cpp',
  'server.cpp',
)
