sources = files(
  'contract_test.cpp',
  'cuda/nvrtc_test.cpp',
  'opencl/backend_test.cpp',
  'opencl/merged_program_test.cpp',
  'opencl/named_types_test.cpp',
)
