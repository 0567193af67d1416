sources = files(
  'backend.cpp',
  'build.cpp',
  'cl.cpp',
  'comparer.cpp',
  'devices.cpp',
  'event_chain.cpp',
  'installed_drivers.cpp',
  'memory.cpp',
  'module.cpp',
  'named_types.cpp',
  'signature.cpp',
  'type_slice.cpp',
)
