sources = files('backend.cpp', 'module.cpp')
