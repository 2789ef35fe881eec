"""OpenCV's common functions on 1,280 x 720 pixels: grey, colour and floating-point."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import cv2
import numpy as np

from calls import Calls

SIZE = (1280, 720)
Image = Any  # a cv2.UMat
Functions = dict[str, Callable[[Image, Image], object]]
RANDOM = np.random.default_rng(1)
AFFINE = np.array([[0.9, 0.1, 5], [-0.1, 0.9, 20]], np.float32)
PERSPECTIVE = np.vstack([AFFINE, [1e-5, 1e-5, 1]])
WEIGHTS = RANDOM.random((5, 5), np.float32)


def for_any_image() -> Functions:
    rows, columns = np.indices(SIZE[::-1], np.float32)
    waves = cv2.UMat(columns + 9 * np.sin(rows / 40)), cv2.UMat(rows + 9 * np.cos(columns / 40))
    return {
        "add": cv2.add,
        "absdiff": cv2.absdiff,
        "weighted": lambda a, b: cv2.addWeighted(a, 0.3, b, 0.6, 1),
        "multiply": lambda a, b: cv2.multiply(a, b, scale=0.01),
        "divide": cv2.divide,
        "compare": lambda a, b: cv2.compare(a, b, cv2.CMP_GT),
        "scale": lambda a, _: cv2.convertScaleAbs(a, alpha=1.5, beta=3),
        "threshold": lambda a, _: cv2.threshold(a, 99, 255, cv2.THRESH_BINARY),
        "in_range": lambda a, b: cv2.inRange(a, b, a),
        "gauss": lambda a, _: cv2.GaussianBlur(a, (7, 7), 2),
        "blur": lambda a, _: cv2.blur(a, (5, 5)),
        "filter": lambda a, _: cv2.filter2D(a, -1, WEIGHTS),
        "median3": lambda a, _: cv2.medianBlur(a, 3),
        "median5": lambda a, _: cv2.medianBlur(a, 5),
        "erode": lambda a, _: cv2.erode(a, np.ones((3, 3), np.uint8)),
        "dilate": lambda a, _: cv2.dilate(a, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))),
        "sobel": lambda a, _: cv2.Sobel(a, cv2.CV_32F, 1, 0),
        "laplace": lambda a, _: cv2.Laplacian(a, cv2.CV_32F, ksize=5),
        "enlarge": lambda a, _: cv2.resize(a, (1920, 1080)),
        "nearest": lambda a, _: cv2.resize(a, (900, 500), interpolation=cv2.INTER_NEAREST),
        "halve": lambda a, _: cv2.resize(a, (640, 360), interpolation=cv2.INTER_AREA),
        "shrink": lambda a, _: cv2.resize(a, (500, 300), interpolation=cv2.INTER_AREA),
        "affine": lambda a, _: cv2.warpAffine(a, AFFINE, SIZE),
        "perspective": lambda a, _: cv2.warpPerspective(a, PERSPECTIVE, SIZE),
        "remap": lambda a, _: cv2.remap(a, *waves, cv2.INTER_LINEAR),
        "pyr_down": lambda a, _: cv2.pyrDown(a),
        "pyr_up": lambda a, _: cv2.pyrUp(a),
        "flip": lambda a, _: cv2.flip(a, 1),
        "transpose": lambda a, _: cv2.transpose(a),
        "border": lambda a, _: cv2.copyMakeBorder(a, 9, 9, 9, 9, cv2.BORDER_REFLECT_101),
        "sum": lambda a, _: cv2.sumElems(a),
    }


def for_bytes() -> Functions:
    table = cv2.UMat(np.arange(255, -1, -1, np.uint8))
    return {
        "lut": lambda a, _: cv2.LUT(a, table),
        "bilateral": lambda a, _: cv2.bilateralFilter(a, 5, 30, 3),
        "canny": lambda a, _: cv2.Canny(a, 50, 100),
    }


def for_grey() -> Functions:
    clahe = cv2.createCLAHE()
    return {
        "integral": lambda a, _: cv2.integral(a),
        "non_zero": lambda a, _: cv2.countNonZero(a),
        "extremes": lambda a, _: cv2.minMaxLoc(a),
        "equalise": lambda a, _: cv2.equalizeHist(a),
        "clahe": lambda a, _: clahe.apply(a),
        "row_sums": lambda a, _: cv2.reduce(a, 1, cv2.REDUCE_SUM, dtype=cv2.CV_32S),
        "column_sums": lambda a, _: cv2.reduce(a, 0, cv2.REDUCE_SUM, dtype=cv2.CV_32S),
        "harris": lambda a, _: cv2.cornerHarris(a, 3, 3, 0.04),
        "match": lambda a, b: cv2.matchTemplate(a, cv2.UMat(b, (0, 8), (0, 8)), cv2.TM_SQDIFF),
        "merge": lambda a, b: cv2.merge([a, b, a]),
    }


def for_colour() -> Functions:
    def convert(code: int, image: Image, _: Image) -> object:
        return cv2.cvtColor(image, code)

    spaces = ("GRAY", "RGB", "BGRA", "HSV", "HLS", "Lab", "YCrCb", "YUV_I420")
    functions: Functions = {f"to_{to.lower()}": partial(convert, getattr(cv2, f"COLOR_BGR2{to}")) for to in spaces}
    return functions | {"split": lambda a, _: cv2.split(a)}


def for_floats() -> Functions:
    return {
        "polar": cv2.cartToPolar,
        "log": lambda a, _: cv2.log(a),
        "power": lambda a, _: cv2.pow(a, 2.2),
        "dft": lambda a, _: cv2.dft(a, flags=cv2.DFT_COMPLEX_OUTPUT),
    }


def calls() -> Calls:
    os.environ.update(OPENCV_OPENCL_DEVICE=":CPU:0", OPENCV_OPENCL_CACHE_ENABLE="0")
    if not cv2.ocl.useOpenCL():
        raise SystemExit("OpenCV finds no device")

    def run(function: Callable[[Image, Image], object], first: Image, second: Image) -> None:
        function(first, second)
        cv2.ocl.finish()

    grey = cv2.GaussianBlur(RANDOM.integers(0, 256, SIZE[::-1], np.uint8), (5, 5), 1)
    kinds = {"grey": (grey, for_bytes() | for_grey()),
             "colour": (np.dstack([grey, grey[::-1], grey[:, ::-1]]), for_bytes() | for_colour()),
             "float": (grey.astype(np.float32), for_floats())}
    found: Calls = {}
    for kind, (pixels, functions) in kinds.items():
        images = cv2.UMat(pixels), cv2.UMat(pixels[::-1].copy())
        found |= {f"{name}/{kind}": partial(run, each, *images) for name, each in (for_any_image() | functions).items()}
    return found
