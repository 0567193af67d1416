"""A script's arguments and answer as a campaign's.

A script does not say which arrays its kernel writes, so each is an inout: restored before every run, guarded, and
compared if it has an answer.
"""

from collections.abc import Mapping, Sequence
from typing import Any, Literal

import numpy as np

from hone._arrays import Array, Packed, pack, unpack

# numpy.allclose's, which Kernel Tuner compares with.
RTOL = 1e-5


def _on_host(value: Any) -> Any:
    """A copy of one of PyTorch's tensors or CuPy's arrays."""
    if hasattr(value, "detach"):
        return value.detach().cpu().numpy()
    return value.get() if hasattr(value, "__cuda_array_interface__") else value


def _order_of(array: Array) -> Literal["C", "F"]:
    return "F" if array.flags.f_contiguous and not array.flags.c_contiguous else "C"


def _flat(array: Array, order: Literal["C", "F"]) -> Packed:
    # No buffer is empty.
    return pack(array.ravel(order) if array.size else np.zeros(1, array.dtype))


class Arguments:
    def __init__(self, arguments: Sequence[Any], cmem_args: Mapping[str, Any] | None, has_shared: bool) -> None:
        self.given = {f"argument_{i}": _on_host(value) for i, value in enumerate(arguments)}
        self.inputs: dict[str, Packed] = {}
        self.values: dict[str, bytes] = {}
        self.declared: dict[str, Any] = {}
        for position, (name, value) in enumerate(self.given.items()):
            if not isinstance(value, np.ndarray | np.generic) or value.dtype.kind not in "biufcV":
                found = f"NumPy's {value.dtype}" if isinstance(value, np.ndarray | np.generic) else type(value)
                raise TypeError(f"arguments[{position}] must be a NumPy array or scalar, as np.int32(1), not {found}")
            if isinstance(value, np.ndarray):
                self._add_array(name, value, role="inout")
            else:
                self.declared[name] = {"type": pack(value)[0], "value": 0}
                self.values[name] = value.tobytes()
        for name, value in (cmem_args or {}).items():
            self._add_array(name, np.asarray(_on_host(value)), space="constant")
        if has_shared:
            self.declared["shared_memory"] = {"type": "uint8", "shape": [1], "space": "local"}

    def _add_array(self, name: str, array: Array, **keys: str) -> None:
        dtype, shape, _ = self.inputs[name] = _flat(array, _order_of(array))
        self.declared[name] = {"type": dtype, "shape": shape, **keys}

    def answers_by_name(self, answer: Sequence[Any]) -> dict[str, Any]:
        if len(answer) != len(self.given):
            raise TypeError(f"answer has {len(answer)} items, and arguments has {len(self.given)}")
        return {name: item for name, item in zip(self.given, answer, strict=True) if item is not None}

    def expected(self, answer: Sequence[Any]) -> dict[str, Packed]:
        packed = {}
        for name, item in self.answers_by_name(answer).items():
            given, wanted, place = self.given[name], np.asarray(_on_host(item)), name.removeprefix("argument_")
            if not isinstance(given, np.ndarray):
                raise TypeError(f"answer[{place}] must be None, since a kernel cannot change a scalar")
            if wanted.size != given.size:
                raise ValueError(f"answer[{place}] has {wanted.size} elements, and its argument has {given.size}")
            packed[name] = _flat(wanted.reshape(given.shape), _order_of(given))
        return packed

    def verify_keys(self, expected: Mapping[str, Packed], atol: float) -> dict[str, Any]:
        unanswered = [name for name in self.given if name in self.inputs and name not in expected]
        return {"verify": {"atol": atol, "rtol": RTOL} | ({"ignore": unanswered} if unanswered else {})}

    def results(self, outputs: Mapping[str, Packed]) -> dict[str, Any]:
        """Each argument after a run, with the type and shape that it was given in."""
        results = dict(self.given)
        for name, array in unpack(outputs).items():
            given = self.given[name]
            flat = array.reshape(-1).view(given.dtype.newbyteorder("="))[: given.size]
            results[name] = flat.reshape(given.shape, order=_order_of(given))
        return results
