"""What a script's observers derive from, and how they are called."""

import itertools
import threading
from collections.abc import Mapping, Sequence
from typing import Any

from hone._results import Device
from hone.kernel_tuner._records import notice


class ObservedKernel:
    """An observer's `dev`. Scripts also reach the registers through PyCUDA's and CuPy's objects, so it is those too."""

    def __init__(self, device: Device) -> None:
        self.device = device
        self.name = device.name
        self.observed: Mapping[str, float] = {}
        self.func = self.current_module = self

    def get_function(self, _: str) -> "ObservedKernel":
        return self

    def read(self, name: str) -> float:
        if name not in self.observed:
            raise NotImplementedError(f"an observer asks for {name}, which Hone cannot measure on {self.name}")
        return self.observed[name]

    @property
    def num_regs(self) -> int:
        return int(self.read("registers"))

    @property
    def shared_size_bytes(self) -> int:
        return int(self.read("local_bytes"))

    @property
    def local_size_bytes(self) -> int:
        return int(self.read("private_bytes"))


class BenchmarkObserver:
    """The kernel runs in another process, so the four hooks are called once, around all of its timed runs."""

    # Hone's own observers, whose values it reads from `dev`.
    built_in: Sequence[str] = ("resources",)

    def register_device(self, dev: ObservedKernel) -> None:
        self.dev = dev

    def register_configuration(self, params: Mapping[str, Any]) -> None:
        pass

    def before_start(self) -> None:
        pass

    def after_start(self) -> None:
        pass

    def during(self) -> None:
        pass

    def after_finish(self) -> None:
        pass

    def get_results(self) -> Mapping[str, Any]:
        raise NotImplementedError(f"{type(self).__name__} must define get_results")

    def parts(self) -> Sequence["BenchmarkObserver"]:
        """The observers that do its work."""
        return [self]


class IterationObserver(BenchmarkObserver):
    pass


class OutputObserver(BenchmarkObserver):
    def process_output(self, answer: Any, output: Sequence[Any]) -> None:
        raise NotImplementedError(f"{type(self).__name__} must define process_output")


def _defines(observer: BenchmarkObserver, *hooks: str) -> bool:
    return any(getattr(type(observer), hook) is not getattr(BenchmarkObserver, hook) for hook in hooks)


def _watches_runs(observer: BenchmarkObserver) -> bool:
    return _defines(observer, "before_start", "after_start", "during", "after_finish")


class Observers:
    """Those of one call. `start` and `stop` come from the device's thread, which may be configurations ahead."""

    def __init__(self, observers: Sequence[Any] | None, given: Mapping[str, Any], device: Device | None) -> None:
        setting = {name: given[name] for name in ("device", "platform", "compiler", "lang")}
        self._kernel = ObservedKernel(device) if device else None
        parts: list[BenchmarkObserver] = []
        for item in observers or ():
            observer = item(setting) if callable(item) else item
            name = type(observer).__name__
            if not isinstance(observer, BenchmarkObserver):
                raise TypeError(f"observers: {name} does not derive from this package's BenchmarkObserver")
            if _watches_runs(observer) and _defines(observer, "register_configuration"):
                raise NotImplementedError(f"observers: Hone cannot tell {name} the configuration before it runs")
            if _watches_runs(observer):
                notice(f"observers: {name} is called once around all of a configuration's timed runs, not each")
            parts += observer.parts()
        for part in parts:
            assert self._kernel is not None
            part.register_device(self._kernel)
        self._watching = [part for part in parts if _watches_runs(part)]
        self._others = [part for part in parts if not _watches_runs(part)]
        is_gpu = device is not None and device.type == "gpu"
        self.built_in = sorted({name for part in self._others for name in part.built_in if is_gpu})
        self.watch_runs = bool(self._watching)
        self.want_outputs = any(isinstance(part, OutputObserver) for part in parts)
        self._readings: dict[int, dict[str, Any]] = {}
        self._numbers = itertools.count()
        self._has_ended = threading.Event()

    def start(self) -> None:
        for observer in self._watching:
            observer.before_start()
            observer.after_start()
        self._has_ended.clear()
        self._polling = threading.Thread(target=self._poll, daemon=True)
        self._polling.start()

    def _poll(self) -> None:
        while polled := [observer for observer in self._watching if _defines(observer, "during")]:
            for observer in polled:
                observer.during()
            if self._has_ended.wait(0.001):
                return

    def stop(self) -> int:
        """Gives the number under which it keeps what they found."""
        self._has_ended.set()
        self._polling.join()
        reading = self._readings[number := next(self._numbers)] = {}
        for observer in self._watching:
            observer.after_finish()
            reading.update(observer.get_results())
        return number

    def process_output(self, answer: Any, output: Sequence[Any]) -> None:
        for observer in self._others + self._watching:
            if isinstance(observer, OutputObserver):
                observer.process_output(answer, output)

    def results(self, params: Mapping[str, Any], observed: Mapping[str, float]) -> dict[str, Any]:
        assert self._kernel is not None
        self._kernel.observed = observed
        found = self._readings.pop(int(observed["reading"])) if self._watching else {}
        for observer in self._others:
            observer.register_configuration(params)
            found.update(observer.get_results())
        return found
