import subprocess
import sys
from pathlib import Path

import numpy as np
import pyopencl as cl
import pytest
from pyopencl.array import to_device

import hone

RANDOM = np.random.default_rng(0)


@pytest.fixture(scope="module")
def queue():
    return cl.CommandQueue(cl.Context(cl.get_platforms()[0].get_devices()[:1]))


@pytest.mark.parametrize("source", ["scale.cl", "scale.c"])
def test_a_bundle_runs_at_any_size(queue, source):
    configs = Path(__file__).parents[2] / "configs"
    Path(source).write_text((configs / "scale.cl").read_text())
    Path("scale.yaml").write_text((configs / "scale.yaml").read_text().replace("scale.cl", source))
    best = hone.tune("scale.yaml", variables={"n": 1000}, max_evals=1).best
    subprocess.run([sys.executable, "-m", "hone", "export", "scale.yaml", "-o", "scale.hone"], check=True)
    Path(source).unlink()

    for bundle, n in [(Path("scale.hone"), 1000), (Path("scale.hone").read_bytes(), 17)]:
        scale, x = hone.TunedKernel(bundle, queue), np.arange(n, dtype=np.float32)
        x_device, y_device = to_device(queue, x), to_device(queue, 0 * x)
        scale(y_device, x_device, n=n)
        np.testing.assert_array_equal(y_device.get(), 2 * x + 1)
        scale(x_device.data, y_device.data, np.int32(n), wait_for=y_device.events, n=n).wait()
        np.testing.assert_array_equal(x_device.get(), 4 * x + 3)
    assert (scale.choice(n=1000).match, scale.choice(n=1000).config) == ("exact", best.config)
    for arguments, size, text in [
        ((y_device, x_device), 18, "72 bytes"),
        ((y_device, x), 17, "not this ndarray"),
        ((y_device, x_device, np.float32(17)), 17, "floating-point"),
    ]:
        with pytest.raises(hone.InputError, match=text):
            scale(*arguments, n=size)


def test_gemm_takes_slices_transposes_and_batches(queue):
    a, b, c = (RANDOM.integers(-9, 9, shape).astype(np.float32) for shape in [(7, 9), (4, 5), (6, 4)])
    out = to_device(queue, c)
    assert hone.gemm(to_device(queue, a)[1:, 2:7], to_device(queue, b).T, out, alpha=2, beta=-1) is out
    np.testing.assert_array_equal(out.get(), 2 * a[1:, 2:7] @ b.T - c)
    batch = RANDOM.integers(-9, 9, (3, 2, 4)).astype(np.float32)
    np.testing.assert_array_equal(hone.gemm(to_device(queue, batch), to_device(queue, b)).get(), batch @ b, strict=True)


def test_fft_agrees_with_numpy(queue):
    x = (RANDOM.random((3, 10)) + 1j * RANDOM.random((3, 10))).astype(np.complex128)
    y = hone.fft(to_device(queue, x), axes=[-1])
    np.testing.assert_allclose(y.get(), np.fft.fft(x), atol=1e-13)
    np.testing.assert_allclose(hone.fft(y, y, axes=[1], inverse=True).get(), x, atol=1e-13)


def test_a_real_fft_of_a_slice_agrees_with_numpy(queue):
    x = RANDOM.random((8, 12))
    y = hone.fft(to_device(queue, x)[1:, 2::2], axes=[1, 0], real=True, norm="ortho")
    np.testing.assert_allclose(y.get(), np.fft.rfftn(x[1:, 2::2], axes=[1, 0], norm="ortho"), atol=1e-13)
    np.testing.assert_allclose(hone.fft(y, real=True, inverse=True).get(), np.fft.irfftn(y.get()), atol=1e-13)
    odd = hone.fft(y, to_device(queue, np.zeros((7, 5))), axes=[1, 0], real=True, inverse=True, norm="ortho")
    np.testing.assert_allclose(odd.get(), x[1:, 2::2], atol=1e-13)


def test_expdist_gives_a_cost_for_each_transform(queue):
    a, b, scale_a, scale_b = RANDOM.random((2, 5)), RANDOM.random((2, 3)), RANDOM.random(5) + 1, RANDOM.random(3) + 1
    turn, shift = np.array([[0, -1], [1, 0]]), np.array([0.5, 0])

    def cost(moved):
        squares = ((a[:, :, None] - moved[:, None, :]) ** 2).sum(axis=0)
        return np.exp(-squares / np.add.outer(scale_a, scale_b)).sum()

    arrays = [to_device(queue, array) for array in (a, b, scale_a, scale_b)]
    np.testing.assert_allclose(hone.expdist(*arrays).get(), [cost(b)], rtol=1e-12)
    costs = hone.expdist(*arrays, transforms=[(np.eye(2), shift), (turn, shift)]).get()
    np.testing.assert_allclose(costs, [cost(b + shift[:, None]), cost(turn @ b + shift[:, None])], rtol=1e-12)
    with pytest.raises(hone.InputError, match="the scales of 3 points"):
        hone.expdist(*arrays[:3], arrays[2])


def test_sums_keep_what_floats_would_lose(queue):
    x = to_device(queue, np.array([5, 1e8, 1, -1e8], dtype=np.float32))
    assert hone.sum(x[1:]).get().sum() == 1
    assert hone.dot(x, to_device(queue, np.full(4, 2, np.float32))).get().sum() == 12


def test_an_array_that_does_not_fit_is_refused(queue):
    a = to_device(queue, np.ones((4, 6), np.float32))
    for call, text in [
        (lambda: hone.gemm(a, a), "4 x 6"),
        (lambda: hone.gemm(a, np.ones((6, 2))), "PyOpenCL array"),
        (lambda: hone.gemm(a[::2, ::2], a), "consecutive"),
        (lambda: hone.fft(a), "complex"),
        (lambda: hone.fft(a, real=True, norm="unit"), "ortho"),
        (lambda: hone.fft(a, real=True, axes=[2]), "out of range"),
        (lambda: hone.sum(a[:, 1]), "consecutive"),
        (lambda: hone.sum(a.astype(np.uint8)), "uint8"),
    ]:
        with pytest.raises(hone.InputError, match=text):
            call()
