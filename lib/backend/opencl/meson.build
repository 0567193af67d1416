sources = files(
  'backend.cpp',
  'build.cpp',
  'cl.cpp',
  'comparer.cpp',
  'devices.cpp',
  'event_chain.cpp',
  'kernel_parameters.cpp',
  'memory.cpp',
  'module.cpp',
  'named_types.cpp',
  'signature.cpp',
  'type_slice.cpp',
)
