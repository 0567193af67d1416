lib_includes = include_directories('.', 'include')
lib_deps = [
  threads_dep, dl_dep, opencl_dep, fmt_dep, yaml_dep, json_dep, sqlite_dep, zlib_dep, xxhash_dep,
]

# A layer includes only itself and the layers on earlier lines, which test/layers enforces. Each folder's
# meson.build sets `sources`, which compile as one unit.
layers = [
  ['base', 'base/os'],
  ['space/expr', 'space'],
  ['plan/timing', 'plan/verify', 'plan'],
  ['results/store', 'results/formats', 'results/report'],
  ['search/strategies', 'search/tuner', 'search/replay', 'search/sizes'],
  ['campaign'],
  ['backend'],
  ['evaluate/worker', 'evaluate/pool', 'evaluate/mpi'],
  ['runtime'],
  ['routines'],
  ['selftest'],
  ['api'],
]

module_libs = []
foreach layer : layers
  foreach module : layer
    subdir(module)
    module_libs += static_library(
      module.underscorify(), sources,
      include_directories: lib_includes, dependencies: [lib_deps, precompiled['product']], pic: true,
    )
  endforeach
endforeach

internal_lib = static_library('hone-internal', link_whole: module_libs, pic: true)
internal_dep = declare_dependency(link_with: internal_lib, include_directories: lib_includes, dependencies: lib_deps)
