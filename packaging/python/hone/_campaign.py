"""A campaign from a file or a dict. The library reads both, so a dict is only written out as YAML."""

import dis
import json
import os
from collections.abc import Callable, Iterable, Mapping
from types import FunctionType
from typing import Any, TypedDict

import numpy as np
from numpy.typing import ArrayLike

from hone import _core
from hone._arrays import Array, Packed, pack, pack_by_field, unpack

Campaign = str | os.PathLike[str] | Mapping[str, Any]
Reference = Callable[[dict[str, Array]], Mapping[str, ArrayLike]]
Rule = tuple[str, list[str], Callable[[dict[str, Any]], object]]


class CampaignOptions(TypedDict, total=False):
    variables: Mapping[str, Any]
    inputs: Mapping[str, ArrayLike]
    expected: Mapping[str, ArrayLike]
    reference: Reference


def yaml_of(node: Any) -> str:
    """One key a line, so that an error shows the part that it is about."""
    if isinstance(node, np.ndarray | np.generic):
        node = node.tolist()
    if isinstance(node, os.PathLike):
        node = os.fspath(node)
    if isinstance(node, Mapping):
        return "{" + ",".join(f"\n {yaml_of(key)}: {yaml_of(value)}" for key, value in node.items()) + "}"
    if isinstance(node, list | tuple | range):
        return "[" + ", ".join(map(yaml_of, node)) + "]"
    # Quotes would make text of a variable's name.
    if isinstance(node, str) and node.isidentifier() and node.lower() not in ("true", "false", "null"):
        return node
    if isinstance(node, float):
        return repr(node)
    if node is None or isinstance(node, int | str):
        return json.dumps(node, ensure_ascii=False)
    raise _core.InputError(f"a campaign cannot hold {node!r}; only constraints and metrics may be functions")


def keys_read(function: Callable[..., object], names: Iterable[str]) -> list[str]:
    """Those of the names that a function reads from its dict, or all if it does more with it than `p["name"]`.

    A constraint on few parameters prunes the space early, and is called far less often.
    """
    names = list(names)
    if not isinstance(function, FunctionType) or function.__code__.co_argcount == 0:
        return names
    argument, steps = function.__code__.co_varnames[0], list(dis.get_instructions(function))
    read = set()
    for step, key, action in zip(steps, [*steps[1:], None], [*steps[2:], None, None], strict=False):
        uses = step.argval if isinstance(step.argval, tuple) else (step.argval,)
        if step.opname == "LOAD_CONST" or argument not in uses:
            continue
        is_subscript = action is not None and (action.opname == "BINARY_SUBSCR" or action.argrepr == "[]")
        if len(uses) > 1 or key is None or key.opname != "LOAD_CONST" or not is_subscript:
            return names
        read.add(key.argval)
    return [name for name in names if name in read] or names


def name_of(function: object) -> str:
    code = getattr(function, "__code__", None)
    return f"{code.co_name} at {os.path.basename(code.co_filename)}:{code.co_firstlineno}" if code else repr(function)


def load(campaign: Campaign, options: CampaignOptions) -> _core.Campaign:
    reference = options.get("reference")

    def compute(inputs: dict[str, Packed], outputs: list[str]) -> dict[str, Packed]:
        assert reference is not None
        answers = reference(unpack(inputs))
        if not isinstance(answers, Mapping) or not answers.keys() <= set(outputs):
            raise _core.InputError(f"the reference must return a dict of arrays, with keys among {outputs}")
        return {name: pack(values) for name, values in answers.items()}

    parts: dict[str, Any] = {
        "variables": dict(options.get("variables", {})),
        "inputs": pack_by_field(options.get("inputs", {})),
        "expected": {name: pack(values) for name, values in options.get("expected", {}).items()},
        "reference": reference and compute,
        "rules": [],
        "metrics": {},
    }
    if not isinstance(campaign, Mapping):
        return _core.make_campaign(os.fspath(campaign), None, parts)

    keys = dict(campaign)
    constraints, metrics = keys.get("constraints"), keys.get("metrics")
    if isinstance(constraints, list | tuple):
        names = keys.get("parameters", ())
        parts["rules"] = [(name_of(rule), keys_read(rule, names), rule) for rule in constraints if callable(rule)]
        keys["constraints"] = [rule for rule in constraints if not callable(rule)]
    if isinstance(metrics, Mapping):
        parts["metrics"] = {name: metric for name, metric in metrics.items() if callable(metric)}
        keys["metrics"] = {name: 0 if callable(metric) else metric for name, metric in metrics.items()}
    return _core.make_campaign("campaign", yaml_of(keys), parts)
