project('doctest', 'cpp', default_options: ['warning_level=0', 'werror=false'])

meson.override_dependency('doctest', declare_dependency(include_directories: '.'))
