# Meson would precompile the headers anew for each target, so one target does it and the others share its file.
# A precompiled header serves one level of optimisation, and tests are built without any. g++ gains nothing by it.
precompiled = {}
foreach use, options : {'product': [], 'tests': ['optimization=0']}
  shared = declare_dependency()
  if cpp.get_id() == 'clang' and get_option('b_pch')
    maker = static_library(
      use, 'anchor.cpp',
      cpp_pch: 'pch/headers.hpp', cpp_args: '-fpch-instantiate-templates',
      dependencies: [threads_dep, fmt_dep, json_dep],
      pic: true, override_options: options, build_by_default: false,
    )
    file = custom_target(
      input: maker, output: use + '.pch', command: ['cp', maker.full_path() + '.p/headers.hpp.pch', '@OUTPUT@'],
    )
    shared = declare_dependency(sources: file, compile_args: ['-fPIC', '-include-pch', file.full_path()])
  endif
  precompiled += {use: shared}
endforeach
