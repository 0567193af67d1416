sources = files(
  'model_test.cpp',
  'strategy_test.cpp',
)
