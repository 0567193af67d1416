#!/usr/bin/env python3
"""Holds lib/ to the layers of lib/meson.build, and keeps OpenCL and the routines off the tuner's side."""

import re
import sys
from pathlib import Path

LIB = Path(__file__).resolve().parents[2] / "lib"
LAYERS = re.findall(r"^  \['(\w+)", (LIB / "meson.build").read_text(), re.MULTILINE)
ROUTINES = [path.name for path in (LIB / "routines").iterdir() if path.is_dir()]
BACKENDS = [path.name for path in (LIB / "backend").iterdir() if path.is_dir()]
# These serve applications, on their own OpenCL queues.
APPLICATION_SIDE = ("backend/opencl/", "runtime/", "routines/", "api/tuned_kernel.", "api/virtual_size.", "api/c_")
OPENCL_HEADERS = ("bindings", "opencl", "virtual_size", "compensated", *ROUTINES)

COMMENT_OR_TEXT = re.compile(r"""//[^\n]*|R"(\w*)\(.*?\)\1"|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])'""", re.DOTALL)
OPENCL_NAME = re.compile(r"\bcl::|\bcl_[a-z]\w*|\bCL_[A-Z]\w*|\bcl[A-Z]\w+\(")
# A sum is also what any code makes of numbers.
ROUTINE_NAME = re.compile("|".join(name for name in ROUTINES if name != "sum") + "|routine_kinds", re.IGNORECASE)


def faults_in(name, text):
    layer = name.split("/")[0]
    if layer not in LAYERS:
        yield "is in no layer"
        return
    is_tuner_side = not name.startswith(APPLICATION_SIDE)
    for header in re.findall(r'^#include [<"](.*)[>"]', text, re.MULTILINE):
        first, second, *_ = [*header.removesuffix(".hpp").split("/"), ""]
        if first in LAYERS and LAYERS.index(first) > LAYERS.index(layer):
            yield f"includes {header}, of a later layer"
        is_driver = first == "CL" or (first, second) in [("backend", backend) for backend in BACKENDS]
        is_own = name.startswith(f"{first}/{second}/")
        if is_tuner_side and not is_own and (is_driver or (first == "hone" and second in OPENCL_HEADERS)):
            yield f"includes {header}, which needs a driver"
        if first == "routines" and second in ROUTINES and not is_own:
            yield f"includes {header}, from outside that routine"
    code = COMMENT_OR_TEXT.sub("", text)
    if is_tuner_side and (found := OPENCL_NAME.search(code)):
        yield f"names OpenCL's {found[0]}"
    if LAYERS.index(layer) < LAYERS.index("routines") and (found := ROUTINE_NAME.search(code)):
        yield f"names a routine: {found[0]}"


def main():
    breaches = ['#include "runtime/launcher.hpp"', '#include "hone/opencl.hpp"', "cl_mem x;", "GemmConfig x;"]
    assert all(list(faults_in("search/tuner/tuner.cpp", breach)) for breach in breaches)

    names = [path.relative_to(LIB).as_posix() for path in LIB.rglob("*.[ch]pp")]
    names = [name for name in names if not name.startswith("include/")]
    assert len(names) > 100
    faults = [f"lib/{name} {fault}" for name in names for fault in faults_in(name, (LIB / name).read_text())]
    return "\n".join(faults) or 0


if __name__ == "__main__":
    sys.exit(main())
