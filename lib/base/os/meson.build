sources = files(
  'channel.cpp',
  'command.cpp',
  'file.cpp',
  'file_lock.cpp',
  'launcher.cpp',
  'process.cpp',
  'system.cpp',
)
