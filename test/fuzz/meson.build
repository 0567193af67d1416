fuzz_targets = ['campaign', 'expression', 'messages', 'npy']
# Only the modules under test, since a sanitised build is slow.
fuzzed = []
foreach module : ['base', 'expr', 'os', 'space', 'problem', 'campaign', 'worker', 'opencl', 'verify', 'timing', 'routines']
  fuzzed += modules[module]
endforeach
fuzzed_dep = declare_dependency(link_with: fuzzed, include_directories: lib_includes, dependencies: lib_deps)

foreach target : fuzz_targets
  if get_option('fuzz')
    executable(target, target + '.cpp', dependencies: fuzzed_dep, link_args: '-fsanitize=fuzzer')
  else
    # Only so that the linter sees it.
    static_library('fuzz-' + target, target + '.cpp', dependencies: internal_dep, build_by_default: false)
  endif
endforeach
