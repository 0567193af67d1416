sources = files(
  'few_configs.cpp',
  'loss_table.cpp',
  'rule_tree.cpp',
  'shortlist.cpp',
)
