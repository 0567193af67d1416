project(
  'hone', 'cpp',
  version: '0.2.0',
  meson_version: '>= 1.0.0',
  default_options: [
    'cpp_std=c++20', 'buildtype=release', 'optimization=2', 'warning_level=2', 'pkgconfig.relocatable=true',
    # A module compiles as one unit, which makes a clean build several times quicker.
    'unity=on', 'unity_size=100',
  ],
)

cpp = meson.get_compiler('cpp')
add_project_arguments(
  '-Wconversion', '-Wno-sign-conversion', '-Wshadow',
  # Option structs are initialised by naming only the fields that matter.
  '-Wno-missing-field-initializers',
  # Random fills must be the same on every machine, with or without fused multiply-add.
  '-ffp-contract=off',
  '-fvisibility=hidden', '-fvisibility-inlines-hidden',
  '-DHONE_VERSION="@0@"'.format(meson.project_version()),
  language: 'cpp',
)
if cpp.get_id() == 'gcc' and cpp.version().version_compare('<13')
  # g++ 12 reports these inside std::string and std::variant (GCC bugs 105329 and 80635).
  add_project_arguments('-Wno-restrict', '-Wno-maybe-uninitialized', language: 'cpp')
endif
if cpp.get_id() == 'clang'
  # clang reports a deprecated call inside libstdc++ 12's std::stable_sort.
  add_project_arguments('-Wno-deprecated-declarations', language: 'cpp')
endif

if get_option('python') != ''
  subdir('packaging/python/requirements')
endif

threads_dep = dependency('threads')
dl_dep = dependency('dl')
opencl_dep = dependency('OpenCL', include_type: 'system')
fmt_dep = dependency('fmt', include_type: 'system')
yaml_dep = dependency('yaml-cpp', include_type: 'system')
json_dep = dependency('nlohmann_json', include_type: 'system')
sqlite_dep = dependency('sqlite3', include_type: 'system')
zlib_dep = dependency('zlib', include_type: 'system')
xxhash_dep = dependency('libxxhash', include_type: 'system')
cli11_dep = dependency('CLI11', include_type: 'system')
mpi_dep = dependency('mpi', language: 'cpp', include_type: 'system', required: get_option('mpi'))

embed = find_program('tools/embed')

subdir('tools/precompiled')
subdir('kernels')
subdir('lib')
subdir('tools')
subdir('packaging')
if get_option('python') != ''
  subdir('packaging/python')
endif
if get_option('tests') and not meson.is_subproject()
  subdir('test')
endif
