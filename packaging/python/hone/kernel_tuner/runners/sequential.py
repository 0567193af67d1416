"""Evaluates listed configurations, for scripts that drive the search themselves."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from hone.kernel_tuner import util
from hone.kernel_tuner._cache import key_of
from hone.kernel_tuner.core import KernelSource
from hone.kernel_tuner.interface import tune_kernel


class SequentialRunner:
    def __init__(
        self,
        kernel_source: KernelSource,
        kernel_options: Mapping[str, Any],
        device_options: Mapping[str, Any],
        iterations: int,
        observers: Sequence[Any] | None,
    ) -> None:
        self._options = {
            **kernel_options,
            **device_options,
            "kernel_name": kernel_source.kernel_name,
            "kernel_source": kernel_source.kernel_sources,
            "lang": kernel_source.lang,
            "defines": kernel_source.defines,
            "iterations": iterations,
            "observers": observers,
        }

    def run(self, parameter_space: Iterable[Sequence[Any]], tuning_options: Mapping[str, Any]) -> list[util.Record]:
        """Each configuration has a value for each of `tune_params`, which need not be among those listed there."""
        configs, names = list(parameter_space), list(tuning_options["tune_params"])
        keys = set(map(key_of, configs))
        checks = {name: tuning_options.get(name) for name in ("answer", "atol", "verify", "verbose", "metrics")}
        options = self._options | checks | {"cache": getattr(tuning_options, "cachefile", None)}
        results, _ = tune_kernel(
            **{name: value for name, value in options.items() if value is not None},
            tune_params=dict(zip(names, zip(*configs, strict=True), strict=True)),
            restrictions=[(lambda *values: key_of(values) in keys, names)],
        )
        found = {key_of(record[name] for name in names): record for record in results}
        invalid = dict.fromkeys(["time", "__error__"], util.InvalidConfig())
        return [found.get(key_of(config), dict(zip(names, config, strict=True)) | invalid) for config in configs]
