"""Calls on PyOpenCL's queues and arrays. Each waits for its arrays' events, and adds its own to the result."""

import os
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from hone import _core
from hone._core import InputError
from hone._results import Choice

if TYPE_CHECKING:
    from pyopencl import CommandQueue, Event
    from pyopencl.array import Array

Database = str | os.PathLike[str]


def _empty(queue: "CommandQueue", shape: tuple[int, ...], dtype: Any) -> "Array":
    from pyopencl.array import Array

    return Array(queue, shape, dtype)


def _event(address: int) -> "Event":
    from pyopencl import Event

    return Event.from_int_ptr(address, retain=False)


def _queue_of(array: "Array") -> "CommandQueue":
    queue: CommandQueue | None = getattr(array, "queue", None)
    if queue is None:
        raise InputError(f"expected a PyOpenCL array that has a queue, not this {type(array).__name__}")
    return queue


def _events_of(*arrays: "Array") -> list[int]:
    return [event.int_ptr for array in arrays for event in array.events]


def _type_of(array: "Array") -> _core.ElementType:
    if array.dtype.name not in _core.ElementType.__members__:
        raise InputError(f"no routine takes an array of {array.dtype}")
    return _core.ElementType[array.dtype.name]


def _buffer_of(array: Any) -> int:
    if not hasattr(array, "base_data"):
        raise InputError(f"expected a PyOpenCL array, not this {type(array).__name__}")
    return int(array.base_data.int_ptr) if array.base_data is not None else 0


def _whole_buffer_of(array: "Array") -> int:
    buffer = _buffer_of(array)
    if array.offset != 0 or not array.flags.c_contiguous:
        raise InputError("this array must be row-major and start its buffer; copy it first")
    return buffer


def _place_of(array: "Array") -> dict[str, Any]:
    return {"buffer": _buffer_of(array), "type": _type_of(array), "offset": array.offset // array.dtype.itemsize}


def _matrix_of(array: "Array") -> dict[str, Any]:
    place = _place_of(array)
    if array.ndim not in (2, 3):
        raise InputError(f"a matrix has 2 dimensions, and a batch of them 3, not {array.ndim}")
    *batch, rows, columns = array.shape
    *batch_stride, down, across = (stride // array.dtype.itemsize for stride in array.strides)
    is_row_major = (across == 1 or columns == 1) and (down >= columns or rows == 1)
    is_column_major = (down == 1 or rows == 1) and (across >= rows or columns == 1)
    if not (is_row_major or is_column_major) or min(batch_stride, default=0) < 0:
        raise InputError("a matrix needs consecutive elements along its rows or its columns; copy it first")
    return place | {
        "rows": rows,
        "columns": columns,
        "is_row_major": is_row_major,
        "leading_dimension": max(down, columns) if is_row_major else max(across, rows),
        "batch": batch[0] if batch else 1,
        "batch_stride": batch_stride[0] if batch else None,
    }


def _passed(argument: Any) -> int | tuple[str, bytes]:
    if hasattr(argument, "base_data"):
        return _whole_buffer_of(argument)
    if hasattr(argument, "int_ptr"):
        return int(argument.int_ptr)
    if isinstance(argument, np.generic) or (isinstance(argument, np.ndarray) and argument.ndim == 0):
        return argument.dtype.name, argument.tobytes()
    raise InputError(
        f"a kernel takes PyOpenCL's arrays, buffers and images, and NumPy's scalars, not this {type(argument).__name__}"
    )


class TunedKernel:
    """A bundle's kernels on a queue. `bundle` is a path, or the file's bytes."""

    def __init__(self, bundle: str | os.PathLike[str] | bytes, queue: "CommandQueue") -> None:
        self._kernel = _core.open_kernel(queue.int_ptr, bundle if isinstance(bundle, bytes) else os.fspath(bundle))

    def __call__(self, /, *arguments: Any, wait_for: "Sequence[Event]" = (), **variables: Any) -> "Event":
        """Enqueues them on the campaign's inputs and outputs, in its order, at the size that `variables` give."""
        arrays = [argument for argument in arguments if hasattr(argument, "add_event")]
        after = [event.int_ptr for event in wait_for] + _events_of(*arrays)
        event = _event(self._kernel.enqueue(after, list(map(_passed, arguments)), variables))
        for array in arrays:
            array.add_event(event)
        return event

    def choice(self, /, **variables: Any) -> Choice:
        return Choice(*self._kernel.choice(variables))


def gemm(
    a: "Array",
    b: "Array",
    out: "Array | None" = None,
    *,
    alpha: complex = 1,
    beta: complex = 0,
    database: Database = "",
) -> "Array":
    """Enqueues out = alpha a @ b + beta out. Transposes and slices need no copy, and a third dimension is a batch."""
    queue, left, right = _queue_of(a), _matrix_of(a), _matrix_of(b)
    if out is None:
        if beta != 0:
            raise InputError("beta scales 'out', so it needs one")
        batch = (max(left["batch"], right["batch"]),) if 3 in (a.ndim, b.ndim) else ()
        dtype = np.int32 if a.dtype == np.int8 else np.result_type(a.dtype, b.dtype)
        out = _empty(queue, (*batch, left["rows"], right["columns"]), dtype)
    matrices = [left, right, _matrix_of(out)]
    out.add_event(_event(_core.gemm(queue.int_ptr, _events_of(a, b, out), matrices, alpha, beta, os.fspath(database))))
    return out


def _tensor_of(array: "Array") -> dict[str, Any]:
    place, size = _place_of(array), array.dtype.itemsize
    if any(distance % size for distance in (array.offset, *array.strides)):
        raise InputError("this array's strides and offset must be whole elements; copy it first")
    return place | {"shape": array.shape, "strides": [stride // size for stride in array.strides]}


def _real_result_for(x: "Array", axis: int, inverse: bool) -> "Array":
    if not 0 <= axis < x.ndim:
        raise InputError(f"axis {axis} is out of range: the array has {x.ndim}")
    shape = list(x.shape)
    shape[axis] = 2 * (shape[axis] - 1) if inverse else shape[axis] // 2 + 1
    dtype = np.zeros(0, x.dtype).real.dtype if inverse else np.result_type(x.dtype, np.complex64)
    return _empty(_queue_of(x), tuple(shape), dtype)


def fft(
    x: "Array",
    out: "Array | None" = None,
    *,
    axes: Sequence[int] | None = None,
    inverse: bool = False,
    real: bool = False,
    norm: str = "backward",
    database: Database = "",
) -> "Array":
    """Enqueues `numpy.fft.fftn` or `ifftn`, or with `real`, `rfftn` or `irfftn`. Slices and transposes need no copy.

    A real inverse has an even length, unless `out` has an odd one. A complex `out` may be `x`.
    """
    queue, source = _queue_of(x), _tensor_of(x)
    if norm not in _core.FftNorm.__members__:
        raise InputError(f"'norm' is backward, ortho, forward or none, not {norm!r}")
    sides = [axis + x.ndim if axis < 0 else axis for axis in axes or ()]
    if out is None and real:
        out = _real_result_for(x, sides[-1] if sides else x.ndim - 1, inverse)
    elif out is None:
        out = _empty(queue, x.shape, x.dtype)
    tensors = [source, _tensor_of(out)]
    if not real and (x.dtype.kind, out.dtype.kind) != ("c", "c"):
        raise InputError("the arrays must be complex, unless real=True asks for half of a real signal's spectrum")
    options = {"axes": sides, "real": real, "norm": _core.FftNorm[norm], "inverse": inverse}
    out.add_event(_event(_core.fft(queue.int_ptr, _events_of(x, out), tensors, options, os.fspath(database))))
    return out


def _reduce(arrays: Sequence["Array"], database: Database) -> "Array":
    queue = _queue_of(arrays[0])
    vectors = [_place_of(array) | {"size": array.size} for array in arrays]
    if not all(array.flags.c_contiguous for array in arrays):
        raise InputError("a sum needs consecutive elements; copy the array first")
    out = _empty(queue, (2,), arrays[0].dtype)
    out.add_event(_event(_core.sum(queue.int_ptr, _events_of(*arrays), vectors, _buffer_of(out), os.fspath(database))))
    return out


def sum(x: "Array", *, database: Database = "") -> "Array":
    """Enqueues a compensated sum. The result has two numbers, hi and lo, which stand for hi + lo."""
    return _reduce([x], database)


def dot(x: "Array", y: "Array", *, database: Database = "") -> "Array":
    """As `sum`, of the products of x and y."""
    return _reduce([x, y], database)


def _cloud_of(coordinates: "Array", scales: "Array", like: "Array", may_have_covariances: bool) -> dict[str, Any]:
    buffers = {"coordinates": _whole_buffer_of(coordinates), "scales": _whole_buffer_of(scales)}
    if coordinates.shape[:-1] not in ((2,), (3,)) or coordinates.shape[0] != like.shape[0]:
        raise InputError(f"both clouds' coordinates have 2 rows or both 3, so not the shape {coordinates.shape}")
    if not coordinates.dtype == scales.dtype == like.dtype:
        raise InputError("all coordinates and scales must have one type")
    dim, count = coordinates.shape
    has_covariances = may_have_covariances and dim == 3 and scales.shape == (count, 3, 3)
    wanted = (count,) if dim == 2 else (count, 2)
    if scales.shape != wanted and not has_covariances:
        raise InputError(f"the scales of {count} points in {dim}D have the shape {wanted}, not {scales.shape}")
    return buffers | {"count": count, "has_covariances": has_covariances}


def _transform_of(rotation: Any, translation: Any, dim: int) -> tuple[list[float], list[float]]:
    if (np.shape(rotation), np.shape(translation)) != ((dim, dim), (dim,)):
        raise InputError(f"a transform is a {dim} x {dim} rotation and a translation of {dim} numbers")
    matrix, shift = np.eye(3), np.zeros(3)
    matrix[:dim, :dim], shift[:dim] = rotation, translation
    return matrix.ravel().tolist(), shift.tolist()


def expdist(
    a: "Array",
    b: "Array",
    scale_a: "Array",
    scale_b: "Array",
    *,
    transforms: Sequence[tuple[Any, Any]] = (),
    normalised: bool = False,
    database: Database = "",
) -> "Array":
    """Enqueues the overlap of two point clouds of shape (dim, count), whose scales are variances.

    The result has a cost for each (rotation, translation) of `b`, or one for `b` as it is.
    """
    queue = _queue_of(a)
    clouds = [_cloud_of(a, scale_a, a, False), _cloud_of(b, scale_b, a, True)]
    moves = [_transform_of(rotation, translation, a.shape[0]) for rotation, translation in transforms]
    options = {"dim": a.shape[0], "normalised": normalised, "type": _type_of(a), "transforms": moves}
    out = _empty(queue, (max(len(moves), 1),), a.dtype)
    after = _events_of(a, b, scale_a, scale_b)
    out.add_event(_event(_core.expdist(queue.int_ptr, after, clouds, _buffer_of(out), options, os.fspath(database))))
    return out
