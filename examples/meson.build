project('hone-examples', 'cpp', default_options: ['cpp_std=c++20'])

# An installed Hone, or else the one that subprojects/hone.wrap names.
hone_dep = dependency('hone')

foreach name : ['first', 'application']
  executable(name, name + '.cpp', dependencies: hone_dep)
endforeach
