sources = files(
  'channel.cpp',
  'command.cpp',
  'file.cpp',
  'file_lock.cpp',
  'file_system.cpp',
  'launcher.cpp',
  'process.cpp',
  'system.cpp',
)
