# One name here registers a back end: the folder of that name.
backends = ['opencl', 'cuda', 'host']

entries = ''
foreach name : backends
  entries += ' X(@0@)'.format(name)
endforeach
configure_file(output: 'backends.hpp', configuration: {'HONE_FOR_EACH_BACKEND(X)': entries})

all_sources = files('backend.cpp', 'driver.cpp', 'entry_points.cpp', 'executor.cpp', 'step_runner.cpp')
foreach name : backends
  subdir(name)
  all_sources += sources
endforeach
sources = all_sources
