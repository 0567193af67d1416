sources = files(
  'checker.cpp',
  'constraints.cpp',
  'exact_factor.cpp',
  'factorize.cpp',
  'group.cpp',
  'listing.cpp',
  'moves.cpp',
  'sampled_factor.cpp',
  'space.cpp',
)
