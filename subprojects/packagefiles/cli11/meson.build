project('cli11', 'cpp', default_options: ['warning_level=0', 'werror=false'])

meson.override_dependency('CLI11', declare_dependency(include_directories: 'include'))
