lib_includes = include_directories('.', 'include')
lib_deps = [
  threads_dep, dl_dep, opencl_dep, fmt_dep, yaml_dep, json_dep, sqlite_dep, zlib_dep, xxhash_dep,
]

# A module includes only modules on earlier lines. Each one's meson.build sets `sources`.
layers = [
  ['base'],
  ['expr', 'os'],
  ['space', 'timing', 'verify'],
  ['problem'],
  ['routines'],
  ['search', 'store', 'opencl', 'campaign'],
  ['tuner', 'worker', 'replay', 'formats', 'runtime'],
  ['pool', 'report', 'profile'],
  ['mpi', 'api', 'selftest'],
]

modules = {}
module_libs = []
foreach layer : layers
  foreach module : layer
    subdir(module)
    module_lib = static_library(module, sources, include_directories: lib_includes, dependencies: lib_deps, pic: true)
    modules += {module: module_lib}
    module_libs += module_lib
  endforeach
endforeach

internal_lib = static_library('hone-internal', link_whole: module_libs, pic: true)
internal_dep = declare_dependency(link_with: internal_lib, include_directories: lib_includes, dependencies: lib_deps)
