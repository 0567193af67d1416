sources = files(
  'learning_test.cpp',
  'model_test.cpp',
  'strategy_test.cpp',
)
