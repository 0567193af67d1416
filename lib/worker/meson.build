sources = files(
  'energy_observer.cpp',
  'messages.cpp',
  'operand.cpp',
  'primer.cpp',
  'resource_observer.cpp',
  'rig.cpp',
  'runner.cpp',
  'server.cpp',
  'wire.cpp',
)
