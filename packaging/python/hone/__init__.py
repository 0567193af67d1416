"""An auto-tuner for OpenCL, CUDA and C kernels. docs/python.md is its manual."""

import importlib.util
import os
from pathlib import Path

from hone._core import Error, InputError, MachineError
from hone._core import version as __version__
from hone._opencl import TunedKernel, dot, expdist, fft, gemm, sum
from hone._results import Checked, Choice, Device, Progress, Result, SpaceSize, Tuning
from hone._tuning import check, devices, evaluate, run, tune, tune_all

__all__ = [
    "Checked",
    "Choice",
    "Device",
    "Error",
    "InputError",
    "MachineError",
    "Progress",
    "Result",
    "SpaceSize",
    "TunedKernel",
    "Tuning",
    "__version__",
    "check",
    "devices",
    "dot",
    "evaluate",
    "expdist",
    "fft",
    "gemm",
    "run",
    "sum",
    "tune",
    "tune_all",
]


def _offer_nvrtc() -> None:
    """Tells the workers where pip has put NVRTC, which no loader searches."""
    nvidia = importlib.util.find_spec("nvidia")
    roots = (nvidia and nvidia.submodule_search_locations) or []
    if folders := {str(path.parent) for root in roots for path in Path(root).glob("*/lib/libnvrtc.so.*")}:
        os.environ.setdefault("HONE_NVRTC_PATH", ":".join(sorted(folders)))


_offer_nvrtc()
