"""A kernel's name, sources and language."""

import os
from typing import Any

from hone.kernel_tuner import util

# Kernel Tuner has a name for each way to reach CUDA from Python.
BACKENDS = {"OPENCL": "opencl", "C": "host"} | dict.fromkeys(["CUDA", "CUPY", "NVCUDA", "PYCUDA"], "cuda")


class KernelSource:
    def __init__(self, kernel_name: str, kernel_sources: Any, lang: str | None, defines: Any = None) -> None:
        self.kernel_name = kernel_name
        self.kernel_sources = kernel_sources if isinstance(kernel_sources, list) else [kernel_sources]
        self.defines = defines
        if lang is None and callable(self.kernel_sources[0]):
            raise TypeError("a kernel_source that is a function needs lang")
        self.lang = (lang or util.detect_language(self.get_kernel_string())).upper()

    def get_kernel_string(self, index: int = 0, params: util.Params | None = None) -> str:
        return util.get_kernel_string(self.kernel_sources[index], params)

    @property
    def backend(self) -> str:
        if self.lang not in BACKENDS:
            raise NotImplementedError(f"lang={self.lang!r}: Hone runs CUDA, OpenCL and C")
        return BACKENDS[self.lang]

    @property
    def files(self) -> list[str]:
        return [
            os.fspath(source)
            for source in self.kernel_sources
            if isinstance(source, os.PathLike) or util.looks_like_a_filename(source)
        ]
