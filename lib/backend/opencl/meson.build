sources = files(
  'build.cpp',
  'cl.cpp',
  'comparer.cpp',
  'devices.cpp',
  'driver.cpp',
  'executable.cpp',
  'memory.cpp',
  'named_types.cpp',
  'signature.cpp',
  'type_slice.cpp',
)
