sources = files(
  'build.cpp',
  'cl.cpp',
  'devices.cpp',
  'driver.cpp',
  'executable.cpp',
  'memory.cpp',
  'named_types.cpp',
  'screen.cpp',
  'signature.cpp',
  'type_slice.cpp',
)
