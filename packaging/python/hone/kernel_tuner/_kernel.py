"""What is built and launched for each configuration."""

import functools
import os
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from hone.kernel_tuner import util
from hone.kernel_tuner._arguments import Arguments
from hone.kernel_tuner._records import notice
from hone.kernel_tuner.core import KernelSource

# These are for nvcc's host compiler, or are what NVRTC does anyway.
NVCC_OPTIONS = re.compile(
    r"(?<!\S)(-O\d|(-Xcompiler|--compiler-options|-ccbin)[= ]\S+|-arch[= ]native|-Wno-deprecated-gpu-targets"
    r"|--?(expt-)?(relaxed-constexpr|extended-lambda))(?!\S)"
)


@dataclass
class Instance:
    """The extension puts these in the plan."""

    name: str
    code: str
    options: str
    defines: dict[str, str]
    items: Sequence[int]
    block: Sequence[int]
    shared_bytes: int
    values: dict[str, bytes]


@functools.lru_cache(maxsize=4)
def _words_of(code: str) -> frozenset[str]:
    return frozenset(re.findall(r"\w+", code))


class Kernel:
    def __init__(self, source: KernelSource, given: Mapping[str, Any]) -> None:
        """`given` has the arguments of tune_kernel or run_kernel."""
        self.backend = source.backend
        self._source, self._given = source, given
        self._refuse_unsupported()
        self.arguments = Arguments(given["arguments"], given["cmem_args"], bool(given["smem_args"]))
        self._code = None if callable(source.kernel_sources[0]) else source.get_kernel_string()
        self._options = " ".join(map(str, given["compiler_options"] or ()))
        if self.backend == "cuda":
            # What follows -Xptxas is its operand.
            self._options = re.sub(r"(-Xptxas|--ptxas-options) +", "--ptxas-options=", self._options)
            if dropped := [match[0] for match in NVCC_OPTIONS.finditer(self._options)]:
                notice(f"compiler_options: NVRTC has no use for {' '.join(dropped)}")
                self._options = NVCC_OPTIONS.sub("", self._options)
        folders = dict.fromkeys([".", *(os.path.relpath(os.path.dirname(file) or ".") for file in source.files)])
        self._includes = "".join(f' -I"{folder}"' if " " in folder else f" -I{folder}" for folder in folders)
        self._call = str(time.time_ns())

    def _refuse_unsupported(self) -> None:
        given, compiler = self._given, self._given["compiler"]
        if isinstance(given["compiler_options"], str):
            raise TypeError("compiler_options must be a list of strings")
        if given["texmem_args"]:
            raise NotImplementedError("texmem_args: Hone has no texture references, which CUDA 12 removed")
        for name in ("smem_args", "cmem_args"):
            if given[name] and self.backend != "cuda":
                raise NotImplementedError(f"{name} is for CUDA, and this kernel is {self._source.lang}")
        if given["smem_args"] and set(given["smem_args"]) != {"size"}:
            raise ValueError(f"smem_args has the one key 'size', not {list(given['smem_args'])}")
        if compiler and self.backend != "host":
            notice(f"compiler={compiler!r} is for lang='C' only")
        elif compiler and re.search("nvcc|hipcc|fort|ftn|flang", os.path.basename(compiler)):
            raise NotImplementedError(f"compiler={compiler!r}: a host function is C or C++, built with g++'s options")

    def campaign_keys(self, returns_time: bool) -> dict[str, Any]:
        """The kernel holds the place that `instantiate` fills."""
        kernel: dict[str, Any] = {"name": "script", "code": "script", "global": [1], "local": [1]}
        if self.backend == "host":
            compiler = self._given["compiler"]
            kernel |= {"language": "c", "returns_time": returns_time} | ({"compiler": compiler} if compiler else {})
        else:
            kernel["language"] = self.backend
        return {"arguments": self.arguments.declared, "kernels": [kernel]}

    def block_of(self, params: util.Params) -> tuple[int, ...]:
        return util.get_thread_block_dimensions(params, self._given["block_size_names"])

    def _defines(self, params: util.Params, block: Sequence[int], grid: Sequence[int]) -> dict[str, str]:
        defines = self._source.defines
        if defines is None:
            names = util.complete_block_size_names(self._given["block_size_names"])
            sizes = zip(["grid_size_x", "grid_size_y", "grid_size_z", *names], [*grid, *block], strict=True)
            defines = {**dict(sizes), **params, "kernel_tuner": 1}
        texts = {}
        for name, value in defines.items():
            if not name.isidentifier():
                raise ValueError(f"'{name}' cannot name a macro")
            text = util.replace_param_occurrences(value, params) if isinstance(value, str) else None
            texts[name] = str(util.value_of(value, params) if text is None else text).replace("\n", "\\\n")
        return texts

    def instantiate(self, params: util.Params) -> Instance:
        given = self._given
        divisors = [given[f"grid_div_{axis}"] for axis in "xyz"]
        block, grid = util.setup_block_and_grid(given["problem_size"], divisors, params, given["block_size_names"])
        if min(*block, *grid) < 1 and self.backend != "host":
            raise ValueError(f"{util.get_config_string(params)} gives a grid of {grid} blocks of {block} threads")
        code = self._source.get_kernel_string(0, dict(params)) if self._code is None else self._code
        defines, options = self._defines(params, block, grid), self._options

        # Configurations share a build if they differ only in macros that nothing can see.
        if re.search(r"#\s*include", code):
            # A header may have changed since an earlier call, and no cache of builds would notice.
            defines["HONE_CALL"] = self._call
            options += self._includes
        elif "##" not in (others := " ".join([options, *defines.values()])) + code:
            seen = _words_of(code).union(re.findall(r"\w+", others))
            defines = {name: text for name, text in defines.items() if name in seen}

        # `#pragma unroll` expands no macro.
        constants = ""
        for name in [name for name in defines if "loop_unroll_factor" in name and self.backend == "cuda"]:
            if (factor := defines.pop(name)) == "0":
                code = re.sub(rf"#[ \t]*pragma[ \t]+unroll[ \t]+{name}\b", "", code)
            constants += f"constexpr int {name} = {factor};\n"

        file = self._source.files[0] if self._source.kernel_sources[0] in self._source.files else "kernel_source"
        is_launched = self.backend != "host"
        return Instance(
            name=util.replace_param_occurrences(self._source.kernel_name, params),
            code=f'{constants}#line 1 "{os.path.basename(file)}"\n{code}',
            options=options,
            defines=defines,
            items=[side * count for side, count in zip(block, grid, strict=True)] if is_launched else [1],
            block=block if is_launched else [1],
            shared_bytes=int(util.value_of(given["smem_args"]["size"], params)) if given["smem_args"] else 0,
            values=self.arguments.values,
        )
