#!/usr/bin/env python3
"""Puts OpenCV or pyFAI to work on an OpenCL device, and prints a digest of each result. capture.py captures it.

usage: capture_subjects.py opencv|pyfai cpu|gpu
"""

import hashlib
import os
import sys
from collections.abc import Iterator
from typing import Any

import numpy as np

Results = Iterator[tuple[str, Any]]


def opencv(device: str) -> Results:
    os.environ["OPENCV_OPENCL_DEVICE"] = f":{device.upper()}:"
    import cv2

    if not cv2.ocl.useOpenCL():
        sys.exit(f"OpenCV finds no OpenCL device of the type {device}")
    height, width = (1080, 1920) if device == "gpu" else (360, 640)
    noise = np.random.default_rng(0).integers(0, 256, (height // 8, width // 8, 3), dtype=np.uint8)
    colour = cv2.resize(cv2.UMat(noise), (width, height), interpolation=cv2.INTER_LINEAR)
    grey = cv2.cvtColor(colour, cv2.COLOR_BGR2GRAY)
    real = cv2.multiply(grey, grey, scale=1 / 65025, dtype=cv2.CV_32F)
    turn = cv2.getRotationMatrix2D((width / 2, height / 2), 20, 1)
    square = np.ones((5, 5), np.uint8)
    yield "hsv", cv2.cvtColor(colour, cv2.COLOR_BGR2HSV).get()
    yield "gaussian", cv2.GaussianBlur(real, (7, 7), 1.5).get()
    yield "box", cv2.boxFilter(grey, -1, (5, 5)).get()
    yield "median", cv2.medianBlur(grey, 3).get()
    yield "bilateral", cv2.bilateralFilter(grey, 5, 30, 3).get()
    yield "filter", cv2.filter2D(real, -1, square / np.float32(25)).get()
    yield "erode", cv2.erode(grey, square).get()
    yield "threshold", cv2.threshold(grey, 128, 255, cv2.THRESH_BINARY)[1].get()
    yield "canny", cv2.Canny(grey, 50, 150).get()
    yield "warp", cv2.warpAffine(colour, turn, (width, height)).get()
    yield "pyramid", cv2.pyrUp(cv2.pyrDown(grey)).get()
    yield "equalize", cv2.equalizeHist(grey).get()
    yield "integral", cv2.integral(grey).get()
    yield "transpose", cv2.transpose(real).get()
    yield "flip", cv2.flip(colour, 1).get()
    yield "blend", cv2.addWeighted(real, 0.3, real, 0.5, 1).get()
    yield "extremes", cv2.minMaxLoc(real)[:2]
    yield "sum", cv2.sumElems(grey)


def pyfai(device: str) -> Results:
    from pyFAI import detector_factory
    from pyFAI.integrator.azimuthal import AzimuthalIntegrator

    detector = detector_factory("Pilatus100k")
    geometry = AzimuthalIntegrator(dist=0.1, poni1=0.01, poni2=0.03, detector=detector, wavelength=1e-10)
    image = np.random.default_rng(0).poisson(100, detector.shape).astype(np.int32)
    for split, storage in [("bbox", "csr"), ("bbox", "lut"), ("no", "histogram")]:
        method = (split, storage, "opencl", device)
        yield storage, geometry.integrate1d(image, 500, method=method, error_model="poisson").intensity
    method = ("no", "csr", "opencl", device)
    yield "2d", geometry.integrate2d(image, 100, 36, method=method).intensity
    yield "sigma clip", geometry.sigma_clip(image, 200, method=method, error_model="azimuthal").intensity


if __name__ == "__main__":
    subject, device_type = sys.argv[1:]
    for name, result in {"opencv": opencv, "pyfai": pyfai}[subject](device_type):
        print(name, hashlib.sha256(np.asarray(result).tobytes()).hexdigest()[:16])
