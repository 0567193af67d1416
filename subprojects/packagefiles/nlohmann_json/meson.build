project('nlohmann_json', 'cpp', default_options: ['warning_level=0', 'werror=false'])

meson.override_dependency('nlohmann_json', declare_dependency(include_directories: 'include'))
