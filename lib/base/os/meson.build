sources = files(
  'channel.cpp',
  'command.cpp',
  'file.cpp',
  'file_lock.cpp',
  'file_system.cpp',
  'launcher.cpp',
  'memory_file.cpp',
  'process.cpp',
  'system.cpp',
)
