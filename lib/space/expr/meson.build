sources = files(
  'arithmetic.cpp',
  'binder.cpp',
  'builtins.cpp',
  'canonical.cpp',
  'expression.cpp',
  'lexer.cpp',
  'machine.cpp',
  'node.cpp',
  'parser.cpp',
  'sequences.cpp',
  'watch.cpp',
)
