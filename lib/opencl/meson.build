sources = files(
  'build.cpp',
  'cl.cpp',
  'devices.cpp',
  'driver.cpp',
  'executable.cpp',
  'memory.cpp',
  'screen.cpp',
  'signature.cpp',
)
