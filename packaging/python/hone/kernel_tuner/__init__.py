"""Kernel Tuner's interface on Hone's tuner. docs/kernel-tuner.md lists the differences."""

from hone.kernel_tuner import core, file_utils, integration, observers, util
from hone.kernel_tuner.integration import create_device_targets, store_results
from hone.kernel_tuner.interface import run_kernel, tune_cache, tune_kernel

__version__ = "1.5.0+hone"

__all__ = [
    "core",
    "create_device_targets",
    "file_utils",
    "integration",
    "observers",
    "run_kernel",
    "store_results",
    "tune_cache",
    "tune_kernel",
    "util",
]
