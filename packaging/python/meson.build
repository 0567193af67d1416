nanobind_folder = run_command(
  python, '-c', 'import nanobind, os; print(os.path.dirname(nanobind.__file__))', check: true,
).stdout().strip()
nanobind_dep = declare_dependency(
  compile_args: ['-isystem' + nanobind_folder / 'include', '-isystem' + nanobind_folder / 'ext/robin_map/include'],
  dependencies: python.dependency(include_type: 'system'),
)
nanobind_lib = static_library(
  'nanobind', nanobind_folder / 'src/nb_combined.cpp',
  cpp_args: ['-w', '-fno-strict-aliasing', '-DNDEBUG'], dependencies: nanobind_dep, pic: true,
  override_options: ['unity=off', 'werror=false'],
)

# The wheel takes what has this tag, and nothing else that the project installs.
tag = 'python-runtime'
wheel_files = [
  python.extension_module(
    '_core',
    files('native/conversions.cpp', 'native/module.cpp', 'native/routines.cpp', 'native/script.cpp', 'native/tuning.cpp'),
    cpp_args: '-DNDEBUG', dependencies: [internal_dep, nanobind_dep], link_with: nanobind_lib,
    link_args: ['-s', '-Wl,--exclude-libs,ALL'], install: true, install_tag: tag, subdir: 'hone',
  ),
]
# They look for each other in one folder.
foreach name, program : {'hone-cli': hone_cli, 'hone-worker': hone_worker, 'hone-capture.so': hone_capture}
  wheel_files += custom_target(
    input: program, output: name, command: ['strip', '@INPUT@', '-o', '@OUTPUT@'],
    install: true, install_tag: tag, install_dir: python.get_install_dir() / 'hone',
  )
endforeach
alias_target('wheel-files', wheel_files)

python.install_sources(
  'hone/__init__.py',
  'hone/__main__.py',
  'hone/_arrays.py',
  'hone/_campaign.py',
  'hone/_core.pyi',
  'hone/_opencl.py',
  'hone/_progress.py',
  'hone/_results.py',
  'hone/_tuning.py',
  'hone/py.typed',
  'hone/kernel_tuner/__init__.py',
  'hone/kernel_tuner/__main__.py',
  'hone/kernel_tuner/_arguments.py',
  'hone/kernel_tuner/_cache.py',
  'hone/kernel_tuner/_kernel.py',
  'hone/kernel_tuner/_records.py',
  'hone/kernel_tuner/_script.py',
  'hone/kernel_tuner/_space.py',
  'hone/kernel_tuner/_strategies.py',
  'hone/kernel_tuner/core.py',
  'hone/kernel_tuner/file_utils.py',
  'hone/kernel_tuner/integration.py',
  'hone/kernel_tuner/interface.py',
  'hone/kernel_tuner/util.py',
  'hone/kernel_tuner/observers/__init__.py',
  'hone/kernel_tuner/observers/nvml.py',
  'hone/kernel_tuner/observers/observer.py',
  'hone/kernel_tuner/observers/pmt.py',
  'hone/kernel_tuner/observers/register.py',
  'hone/kernel_tuner/runners/__init__.py',
  'hone/kernel_tuner/runners/sequential.py',
  preserve_path: true, install_tag: tag,
)
