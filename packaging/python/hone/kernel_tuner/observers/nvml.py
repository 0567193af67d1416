"""Power, energy, clocks and temperature of NVIDIA's GPUs. Nothing here changes a setting."""

import ctypes
import statistics
from collections.abc import Mapping, Sequence
from typing import Any

from hone.kernel_tuner.observers.observer import BenchmarkObserver, ObservedKernel

FROM_COUNTER = {"nvml_energy": "energy_j", "nvml_power": "power_w"}
# NVML's function, and which clock or sensor it is asked for.
SAMPLED = {
    "core_freq": ("nvmlDeviceGetClockInfo", 0),
    "mem_freq": ("nvmlDeviceGetClockInfo", 2),
    "temperature": ("nvmlDeviceGetTemperature", 0),
}


class EnergyCounter(BenchmarkObserver):
    """The values of Hone's `energy` observer, under other names."""

    built_in = ("energy",)

    def __init__(self, names: Mapping[str, str]) -> None:
        self._names = names

    def get_results(self) -> dict[str, float]:
        return {name: self.dev.read(own) for name, own in self._names.items()}


class _Sampler(BenchmarkObserver):
    def __init__(self, names: Sequence[str], index: int | None, saves_all: bool) -> None:
        self._samples: dict[str, list[int]] = {name: [] for name in names}
        self._index, self._saves_all = index, saves_all
        self._card = ctypes.c_void_p()

    def _call(self, function: str, *arguments: Any) -> None:
        if code := getattr(self._nvml, function)(*arguments):
            raise RuntimeError(f"NVMLObserver: {function} failed with NVML's error {code}")

    def register_device(self, dev: ObservedKernel) -> None:
        self._nvml, count = ctypes.CDLL("libnvidia-ml.so.1"), ctypes.c_uint()
        self._call("nvmlInit_v2")
        self._call("nvmlDeviceGetCount_v2", ctypes.byref(count))
        if self._index is None and count.value > 1:
            raise ValueError("NVMLObserver needs device=, the GPU's index in nvidia-smi, to read clocks or temperature")
        self._call("nvmlDeviceGetHandleByIndex_v2", self._index or 0, ctypes.byref(self._card))

    def before_start(self) -> None:
        self._samples = {name: [] for name in self._samples}

    def during(self) -> None:
        for name, samples in self._samples.items():
            (function, which), value = SAMPLED[name], ctypes.c_uint()
            self._call(function, self._card, which, ctypes.byref(value))
            samples.append(value.value)

    def get_results(self) -> dict[str, Any]:
        means = {name: statistics.fmean(samples) for name, samples in self._samples.items()}
        return means | {f"{name}s": samples for name, samples in self._samples.items() if self._saves_all}


class NVMLObserver(BenchmarkObserver):
    """The last three arguments are for setting clocks and for sampling power, which Hone reads from a counter."""

    def __init__(
        self,
        observables: Sequence[str],
        device: int | None = None,
        save_all: bool = False,
        nvidia_smi_fallback: str | None = None,
        use_locked_clocks: bool = False,
        continuous_duration: float = 1,
    ) -> None:
        for name in observables:
            if name not in FROM_COUNTER | SAMPLED:
                raise NotImplementedError(f"NVMLObserver: Hone has no '{name}', only {[*FROM_COUNTER, *SAMPLED]}")
        counted = {name: FROM_COUNTER[name] for name in observables if name in FROM_COUNTER}
        sampled = [name for name in observables if name in SAMPLED]
        self._parts: list[BenchmarkObserver] = [EnergyCounter(counted)] if counted else []
        self._parts += [_Sampler(sampled, device, save_all)] if sampled else []

    def parts(self) -> Sequence[BenchmarkObserver]:
        return self._parts
