"""Kernels as libraries write them, with bytes, pixels and vectors by hand.

On a GPU their one peer is NVIDIA's OpenCL, since the text for NVRTC is made without translating vector types.
"""

import numpy as np
from hosts.launch import Argument, Array, Launch
from numpy.lib.stride_tricks import sliding_window_view

from .workload import Maker, Workload, close, f32, floats, i32, integers, poisoned, rng, sample


def pixels(*shape: int) -> Array:
    return integers(shape, 0, 256, "u1")


def threshold16(large: bool) -> Workload:
    image = pixels(1 << (28 if large else 22))
    return Workload(Launch("threshold16", (image.size // 16,), None, [image, poisoned(image.size, "u1"), i32(100)]), 1,
                    lambda out: np.array_equal(out, (image > 100) * np.uint8(255)))


def blend16(large: bool) -> Workload:
    n = 1 << (27 if large else 22)
    a, b = pixels(n), pixels(n)
    return Workload(Launch("blend16", (n // 16,), None, [a, b, poisoned(n, "u1"), f32(0.75), f32(0.5)]), 2,
                    lambda out: np.array_equal(out, np.rint(a * np.float32(0.75) + b * np.float32(0.5)).clip(0, 255)))


def resize_rgb(large: bool) -> Workload:
    w, h = (10000, 6000) if large else (1270, 720)
    image, ys, xs = pixels(h * 3 // 2 + 1, w * 3 // 2 + 1, 3), np.arange(h)[:, None] * 3 // 2, np.arange(w) * 3 // 2
    args: list[Argument] = [image, poisoned((h, w, 3), "u1"), i32(image.shape[1]), i32(w), i32(h), f32(1.5)]
    return Workload(Launch("resize_rgb", (w + -w % 32, h), (32, 8), args), 1, lambda out: np.array_equal(
        out, sum(image[ys + dy, xs + dx].astype("i2") for dy in (0, 1) for dx in (0, 1)) >> 2))


def mirrored_rgb(large: bool) -> Workload:
    w, wide, h = (8000, 8192, 4320) if large else (1920, 2048, 540)
    image, rows, x = pixels(h + 4, w, 3), sample(h, 16), np.arange(wide)
    sums = sum(image[rows + row][:, np.minimum(2 * (w - 1) - x, x)].astype("f4") for row in range(5))
    return Workload(Launch("mirrored_rgb", (wide, h), (256, 1), [image, poisoned((h, wide)), i32(w)]), 1,
                    lambda out: close(out[rows], sums[..., 0] + sums[..., 1] * sums[..., 2]))


def stencil7(large: bool) -> Workload:
    depth = 256 if large else 32
    a, inside = floats(depth, 512, 512), (slice(1, -1),) * 3
    args: list[Argument] = [a, np.zeros_like(a), i32(512), i32(512), f32(0.25), f32(0.5)]
    return Workload(Launch("stencil7", (512, 510, depth - 2), (256, 1, 1), args), 1, lambda out: close(
        out[inside], (0.25 * sum(np.roll(a, by, axis) for by in (1, -1) for axis in range(3)) - 0.5 * a)[inside]))


def box3(large: bool) -> Workload:
    w, h = (8192, 8192) if large else (4096, 2048)
    image, rows = floats(h, w), sample(h - 2, 32)
    return Workload(Launch("box3", (w, h), (32, 8), [image, np.zeros_like(image), i32(w), i32(h)]), 1,
                    lambda out: close(out[rows + 1, 1:-1], sliding_window_view(image, (3, 3))[rows].sum((2, 3))))


def hash16(large: bool) -> Workload:
    seeds = integers(1 << (25 if large else 18), 0, 1 << 32, "u4")
    at = sample(seeds.size)
    a = seeds[at]
    b: Array = a * np.uint32(3)
    c: Array = ~a
    d: Array = a >> np.uint32(5)
    words = [a + np.uint32(i) for i in range(16)]

    def rotate(value: Array, by: int) -> Array:
        return value << np.uint32(by) | value >> np.uint32(32 - by)

    for i in list(range(16)) * 8:
        words[i] = rotate(words[i] ^ words[(i + 13) & 15] ^ words[(i + 8) & 15], 1)
        a, d, c, b = d, c, b, rotate(a + (d & ~b | c & b) + words[i], 7) + b
    return Workload(Launch("hash16", (seeds.size // 16,), (64,), [seeds, np.zeros_like(seeds)]), 1,
                    lambda out: np.array_equal(out[at], a ^ b ^ c ^ d))


def local_window(large: bool) -> Workload:
    values = integers((1 << (18 if large else 14), 256), 0, 1 << 20)
    groups = sample(len(values), 64)
    want = sliding_window_view(np.pad(values[groups], ((0, 0), (63, 0))), 64, 1).max(2)
    return Workload(Launch("local_window", (values.size,), (256,), [values, poisoned(values.shape, "i4")]), 1,
                    lambda out: np.array_equal(out[groups], want))


def delta_rows(large: bool) -> Workload:
    values = integers((1 << (17 if large else 13), 512), 0, 1 << 20)
    return Workload(Launch("delta_rows", (len(values),), None, [values, poisoned(values.shape, "i4"), i32(512)]), 1,
                    lambda out: np.array_equal(out, np.bitwise_xor.accumulate(values, 1)))


def gemm_blocked(large: bool) -> Workload:
    n = 4096 if large else 768
    a, b, probe = floats(n, n), floats(n, n), rng.random(n)
    return Workload(Launch("gemm_blocked", (n // 16, n // 4), (4, 8), [a, b, poisoned((n, n)), i32(n)]), 2,
                    lambda c: close(c @ probe, a @ (b @ probe)))


WORKLOADS: list[Maker] = [threshold16, blend16, resize_rgb, mirrored_rgb, stencil7, box3,
                          hash16, local_window, delta_rows, gemm_blocked]
