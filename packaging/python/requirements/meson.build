# pip hides most of a build's output, so whatever is missing is named at once, in the last lines.
python = import('python').find_installation(get_option('python'), pure: false)

missing = []
foreach package, name : {
  'ocl-icd-opencl-dev': 'OpenCL', 'libfmt-dev': 'fmt', 'libyaml-cpp-dev': 'yaml-cpp', 'libsqlite3-dev': 'sqlite3',
  'nlohmann-json3-dev': 'nlohmann_json', 'zlib1g-dev': 'zlib', 'libxxhash-dev': 'libxxhash', 'libcli11-dev': 'CLI11',
}
  if get_option('wrap_mode') != 'forcefallback' and not dependency(name, required: false, allow_fallback: false).found()
    missing += package
  endif
endforeach
if not cpp.has_header('CL/opencl.hpp', dependencies: dependency('OpenCL', required: false))
  missing += 'opencl-clhpp-headers'
endif
if not cpp.has_header('Python.h', dependencies: python.dependency(required: false))
  missing += 'python3-dev'
endif
if missing.length() > 0
  error('Hone needs system packages that are missing. On Debian or Ubuntu: apt-get install pkg-config ' + ' '.join(missing))
endif
