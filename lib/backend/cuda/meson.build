sources = files('backend.cpp', 'comparer.cpp', 'context.cpp', 'devices.cpp', 'module.cpp', 'nvrtc.cpp')
