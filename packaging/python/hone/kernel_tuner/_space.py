"""`tune_params` and `restrictions` as a campaign's parameters and constraints."""

import inspect
import math
import re
from collections.abc import Callable, Collection, Mapping, Sequence
from typing import Any

import numpy as np

from hone import _core
from hone._campaign import Rule, keys_read, name_of
from hone.kernel_tuner import util


def _rule_of(restriction: Any, names: list[str]) -> Rule:
    if isinstance(restriction, str):
        code = compile(restriction.strip(), "<restriction>", "eval")
        read = [name for name in names if name in re.findall(r"\w+", restriction)] or names
        return restriction, read, lambda values: eval(code, util.EXPRESSION_NAMES | values)
    is_pair = isinstance(restriction, tuple)
    function, read = (restriction[0], list(restriction[1])) if is_pair else (restriction, names)
    if not callable(function):
        raise ValueError(f"a restriction is an expression or a function, not {restriction!r}")
    # One of python-constraint's.
    if hasattr(function, "forwardCheck"):
        return name_of(function), read, lambda values: function(read, {n: [values[n]] for n in read}, values)
    taken = list(inspect.signature(function).parameters)
    if not is_pair and set(taken) <= set(names):
        read = taken
    elif not is_pair and len(taken) == 1:
        return name_of(function), keys_read(function, names), function
    return name_of(function), read, lambda values: function(*(values[name] for name in read))


def _listed(restrictions: Any) -> list[Any]:
    return [] if restrictions is None else [*restrictions] if isinstance(restrictions, list | tuple) else [restrictions]


def rules_of(restrictions: Any, names: Collection[str]) -> list[Rule]:
    return [_rule_of(restriction, list(names)) for restriction in _listed(restrictions)]


def _numbers_of(values: Sequence[Any]) -> list[Any] | None:
    """The values as Hone's numbers, whose sizes its strategies learn from, if they all are such."""
    plain = [value.item() if isinstance(value, np.number | np.bool_) else value for value in values]
    fit = all(abs(x) < 2**63 if isinstance(x, int) else isinstance(x, float) and math.isfinite(x) for x in plain)
    return plain if fit and len(set(plain)) == len(plain) else None


class Space:
    """A script's values can be any objects. Hone knows those that are no numbers by a label."""

    def __init__(self, tune_params: Mapping[str, Any], restrictions: Any, max_threads: int | None) -> None:
        self.values: dict[str, list[Any]] = {}
        self._labels: dict[str, list[Any]] = {}
        numeric = []
        for name, given in tune_params.items():
            if isinstance(given, str) or not np.iterable(given):
                raise ValueError(f"tune_params['{name}'] must be a list of values, not {given!r}")
            values = self.values[name] = list({str(value): value for value in given}.values())
            numbers = _numbers_of(values)
            are_words = all(isinstance(value, str) and value.isidentifier() for value in values)
            self._labels[name] = numbers or (values if are_words else [f"value_{i}" for i in range(len(values))])
            numeric += [name] if numbers else []

        listed = _listed(restrictions)
        sides = [name for name in util.default_block_size_names if name in numeric]
        if sides and max_threads is not None:
            listed.append(f"{' * '.join(sides)} <= {max_threads}")
        # Hone evaluates its own expressions many times faster than it can call Python.
        self._constraints = [text for text in listed if isinstance(text, str) and _core.is_expression(text, numeric)]
        others = rules_of([rule for rule in listed if rule not in self._constraints], self.values)
        self.rules = [(text, read, self._on_labels(holds)) for text, read, holds in others]

    def _on_labels(self, holds: Callable[[dict[str, Any]], object]) -> Callable[[dict[str, Any]], object]:
        meanings = {name: dict(zip(self._labels[name], values, strict=True)) for name, values in self.values.items()}

        def holds_for(labels: dict[str, Any]) -> object:
            try:
                return holds({name: meanings[name][label] for name, label in labels.items()})
            except ZeroDivisionError:
                return False

        return holds_for

    def campaign_keys(self) -> dict[str, Any]:
        return {"parameters": self._labels, "constraints": self._constraints}

    def params_at(self, indices: Sequence[int]) -> dict[str, Any]:
        return {name: values[index] for (name, values), index in zip(self.values.items(), indices, strict=True)}
