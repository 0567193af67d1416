fuzz_targets = ['bundle', 'campaign', 'expression', 'messages', 'npy']

foreach target : fuzz_targets
  if get_option('fuzz')
    executable(target, target + '.cpp', dependencies: internal_dep, link_args: '-fsanitize=fuzzer')
  else
    # Only so that the linter sees it.
    static_library('fuzz-' + target, target + '.cpp', dependencies: internal_dep, build_by_default: false)
  endif
endforeach
