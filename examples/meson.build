project('hone-examples', 'c', 'cpp', default_options: ['c_std=c99', 'cpp_std=c++20'])

# An installed Hone, or else the one that subprojects/hone.wrap names.
deps = [dependency('hone'), dependency('threads')]

foreach name : ['first', 'application', 'any_size']
  executable(name, name + '.cpp', dependencies: deps)
endforeach
executable('any_size_c', 'any_size.c', dependencies: deps)

if import('fs').exists('scale.hone')
  bundle = custom_target(input: 'scale.hone', output: 'scale.hone.h', capture: true, command: [find_program('hone'), 'embed', '@INPUT@'])
  executable('embedded', 'any_size.c', bundle, c_args: '-DEMBEDDED', dependencies: deps)
endif
