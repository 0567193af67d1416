sources = files(
  'channel.cpp',
  'command.cpp',
  'driver_list.cpp',
  'file.cpp',
  'file_lock.cpp',
  'file_system.cpp',
  'foreground.cpp',
  'launcher.cpp',
  'memory_file.cpp',
  'process.cpp',
  'system.cpp',
)
