sources = files(
  'call_cache.cpp',
  'caller_memory.cpp',
  'choice.cpp',
  'dispatcher.cpp',
  'known_answer.cpp',
  'launcher.cpp',
  'prepare.cpp',
  'program_cache.cpp',
  'stored_winners.cpp',
)
