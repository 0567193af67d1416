posing_driver = shared_module(
  'posing', 'posing_driver.cpp',
  cpp_args: '-DHONE_DEVICES_JSON="@0@"'.format(meson.current_source_dir() / 'devices.json'),
  include_directories: lib_includes,
  dependencies: [dl_dep, json_dep, opencl_dep.partial_dependency(compile_args: true, includes: true)],
  override_options: ['optimization=0'], build_by_default: false,
)
configure_file(input: 'posing.icd.in', output: 'posing.icd', configuration: {'LIBRARY': posing_driver.full_path()})

poor_file_system = shared_module(
  'poor-file-system', 'poor_file_system.cpp',
  include_directories: lib_includes, dependencies: dl_dep,
  override_options: ['optimization=0'], build_by_default: false,
)

sources = files('choosing_test.cpp', 'file_system_test.cpp', 'renaming_test.cpp', 'running_test.cpp')
programs = [hone_cli, hone_worker, posing_driver, poor_file_system]
