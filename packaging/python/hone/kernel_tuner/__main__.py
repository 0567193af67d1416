"""usage: python -m hone.kernel_tuner SCRIPT [ARGS]
       python -m hone.kernel_tuner -m MODULE [ARGS]

Runs a script or a module as Python would, but `import kernel_tuner` gives it hone.kernel_tuner."""

import importlib
import os
import pkgutil
import runpy
import sys

import hone.kernel_tuner


def stand_in() -> None:
    package = hone.kernel_tuner
    inner = [module.name for module in pkgutil.walk_packages(package.__path__, package.__name__ + ".")]
    for name in [package.__name__, *inner]:
        if not name.endswith("__main__"):
            sys.modules[name.removeprefix("hone.")] = importlib.import_module(name)


def main() -> None:
    words = sys.argv[1:]
    is_module = words[:1] == ["-m"] and len(words) > 1
    if words[:1] in (["-h"], ["--help"]):
        print(__doc__)
        return
    if not is_module and not (words and os.path.exists(words[0])):
        print(f"there is no script {words[0]}\n{__doc__}" if words else __doc__, file=sys.stderr)
        sys.exit(2)
    stand_in()
    sys.argv = words[is_module:]
    if is_module:
        runpy.run_module(words[1], run_name="__main__", alter_sys=True)
    else:
        sys.path[0] = os.path.dirname(os.path.realpath(words[0]))
        runpy.run_path(words[0], run_name="__main__")


if __name__ == "__main__":
    main()
