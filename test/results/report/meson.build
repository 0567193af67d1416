sources = files('report_test.cpp')

write_pages = executable(
  'write-pages', 'write_pages.cpp',
  include_directories: test_includes, dependencies: internal_dep,
  override_options: ['optimization=0'], build_by_default: false,
)
test(
  'browser', find_program('browser_test.py'),
  args: write_pages, suite: 'slow', env: {'PYTHONDONTWRITEBYTECODE': '1'}, timeout: 600,
)
