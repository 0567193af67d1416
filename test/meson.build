# Debian's doctest has no pkg-config file.
has_doctest = cpp.has_header('doctest/doctest.h') and get_option('wrap_mode') != 'forcefallback'
doctest_dep = has_doctest ? declare_dependency() : dependency('doctest', include_type: 'system')
test_includes = include_directories('.')

support_lib = static_library(
  'test-support', files('support/main.cpp', 'support/scratch_folder.cpp'),
  include_directories: test_includes, dependencies: [internal_dep, doctest_dep],
  override_options: ['optimization=0'], build_by_default: false,
)

test_env = environment({
  'HONE_SOURCE_DIR': meson.project_source_root(),
  'HONE_BUILD_DIR': meson.project_build_root(),
  'POCL_CACHE_DIR': meson.current_build_dir() / 'pocl-cache',
})

# The tests crash and hang kernels on purpose, so they see PoCL alone, whatever else the machine has.
pocl_icd = '/etc/OpenCL/vendors/pocl.icd'
if import('fs').exists(pocl_icd)
  configure_file(input: pocl_icd, output: 'pocl.icd', configuration: {'UNUSED': ''})
  test_env.set('OCL_ICD_VENDORS', meson.current_build_dir())
  test_env.set('OCL_ICD_FILENAMES', '')
endif

routine_folders = ['routines/gemm/profiler', 'routines/first_use']
foreach routine : routines
  routine_folders += 'routines' / routine
endforeach

# These build hundreds of kernels. With the other tests of the suite `slow`, CI runs them and a bare tools/test does not.
slow_folders = ['plan/virtual', 'evaluate/pool', 'evaluate/mpi', 'api', 'cli', 'devices'] + routine_folders
# These need no device, and CI runs them under the sanitizers too.
unit_layers = ['base', 'space', 'plan', 'results', 'search', 'campaign']

# One program a folder. Each folder's meson.build sets `sources`, and `programs` if its tests start any.
foreach folder : [
  'base', 'base/os', 'space/expr', 'space', 'plan/timing', 'plan/verify', 'plan/virtual',
  'results/store', 'results/formats', 'results/report', 'search/strategies', 'search/tuner', 'search/replay',
  'search/sizes',
  'campaign', 'backend', 'evaluate/worker', 'evaluate/pool', 'evaluate/mpi', 'runtime',
  'api', 'cli', 'devices',
] + routine_folders
  suite = folder.split('/')[-1]
  programs = []
  subdir(folder)
  if sources.length() > 0
    program = executable(
      'test-' + suite, sources,
      include_directories: test_includes, link_with: support_lib,
      dependencies: [internal_dep, doctest_dep, precompiled['tests']],
      override_options: ['optimization=0'], build_by_default: false,
    )
    pace = folder.split('/')[0] in unit_layers or suite == 'worker' ? 'unit' : 'quick'
    test(
      suite, program,
      args: '--test-suite-exclude=long', env: test_env, depends: programs, timeout: 1500,
      suite: folder in slow_folders ? 'slow' : pace, priority: suite == 'cli' ? 1 : 0,
    )
    if suite == 'virtual' or folder in routine_folders
      test(
        suite + '-long', program,
        args: '--test-suite=long', suite: 'long', env: test_env, depends: programs, timeout: 3600,
      )
    endif
  endif
endforeach

# tools/test-driver runs it on other drivers.
subdir('drivers')
test(
  'drivers',
  executable(
    'test-drivers', sources,
    include_directories: test_includes, link_with: support_lib,
    dependencies: [internal_dep, doctest_dep, precompiled['tests']],
    override_options: ['optimization=0'], build_by_default: false,
  ),
  suite: 'long', env: test_env, depends: programs, timeout: 3600,
)

subdir('fuzz')
subdir('docs')
subdir('install')
subdir('layers')
subdir('release')
