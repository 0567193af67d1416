"""NumPy arrays as the extension takes and gives them: a type's name, a shape and the bytes."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

Array = NDArray[Any]
Packed = tuple[str, tuple[int, ...], Any]


def pack(values: ArrayLike) -> Packed:
    array = np.asarray(values)
    array = np.ascontiguousarray(array, array.dtype.newbyteorder("="))
    if array.dtype.kind not in "biufcV":
        return str(array.dtype), (), b""
    content = array.reshape(-1).view(np.uint8)
    if array.dtype.kind == "V":
        return "uint8", (*array.shape, array.itemsize), content
    return "uint8" if array.dtype.kind == "b" else array.dtype.name, array.shape, content


def pack_by_field(arrays: Mapping[str, ArrayLike]) -> dict[str, Packed]:
    """Records go field by field, so that their layout need not be the kernel's."""
    packed = {}
    for name, values in arrays.items():
        array = np.asarray(values)
        fields = {f"{name}.{field}": array[field] for field in array.dtype.names or ()}
        packed.update(pack_by_field(fields) if fields else {name: pack(array)})
    return packed


def unpack(arrays: Mapping[str, Packed]) -> dict[str, Array]:
    return {name: np.frombuffer(content, dtype).reshape(shape) for name, (dtype, shape, content) in arrays.items()}
