page_files = custom_target(
  'page_files',
  input: files('page/style.css', 'page/elements.js', 'page/charts.js', 'page/table.js', 'page/sections.js', 'page/main.js'),
  output: 'page_files.cpp',
  command: [embed, '--function', 'hone::detail::page_files', '--sha256', '--output', '@OUTPUT@', '@INPUT@'],
)

sources = [page_files] + files(
  'analysis.cpp',
  'builds.cpp',
  'c_header.cpp',
  'comparison.cpp',
  'escape.cpp',
  'html.cpp',
  'json_export.cpp',
  'table_export.cpp',
)
