sources = files(
  'channel.cpp',
  'command.cpp',
  'file.cpp',
  'process.cpp',
  'system.cpp',
)
