"""The main suite: the kinds of kernel that GPU programs are usually made of."""

import math

import numpy as np
from hosts.launch import Argument, Array, Launch, Local

from .workload import Maker, Workload, close, f32, floats, i32, integers, poisoned, rng, sample, u32


def _product(name: str, n: int, dtype: str, group: tuple[int, ...] | None) -> Workload:
    a, b = (floats(n, n) if dtype == "f4" else integers((n, n), -9, 10) for _ in range(2))
    probe = rng.integers(1, 10, n).astype("f8")
    tolerance = 1e-5 if dtype == "f4" else 0
    return Workload(Launch(name, (n, n), group, [a, b, poisoned((n, n), dtype), i32(n)]), 2,
                    lambda c: close(c @ probe, a @ (b @ probe), tolerance), (2 * n**3, "op"))


def matmul_rows(large: bool) -> Workload:
    return _product("matmul_rows", 2048 if large else 1024, "i4", None)


def sgemm_naive(large: bool) -> Workload:
    return _product("sgemm_naive", 4096 if large else 768, "f4", None)


def sgemm_tiled(large: bool) -> Workload:
    return _product("sgemm_tiled", 4096 if large else 768, "f4", (16, 16))


def axpy(large: bool) -> Workload:
    n = 1 << (26 if large else 24)
    x, y = floats(n), floats(n)
    return Workload(Launch("axpy", (n,), None, [poisoned(n), f32(1.5), x, y, i32(n)]), 0,
                    lambda out: close(out, 1.5 * x + y, 1e-6), (12 * n, "B"))


def reduce(large: bool) -> Workload:
    n = 1 << (26 if large else 23)
    values = integers(n, -99, 100)
    return Workload(Launch("reduce", (n,), (256,), [values, poisoned(n // 256, "i4"), Local(1024)]), 1,
                    lambda sums: np.array_equal(sums, values.reshape(-1, 256).sum(1)), (4 * n, "B"))


def convolve(large: bool) -> Workload:
    n, radius = 8192 if large else 1536, 2
    image, weights = floats(n, n), floats(5, 5)

    def is_right(out: Array) -> bool:
        rows, padded = sample(n, 32), np.pad(image, radius, "edge")
        return close(out[rows], np.sum([padded[rows + y, x:x + n] * weights[y, x] for y, x in np.ndindex(5, 5)], 0))

    args: list[Argument] = [image, weights, poisoned((n, n)), i32(n), i32(n), i32(radius)]
    return Workload(Launch("convolve", (n, n), None, args), 2, is_right)


def black_scholes(large: bool) -> Workload:
    n, rate, sigma = 1 << (25 if large else 21), 0.02, 0.3
    spot, strike, years = floats(n, low=5, high=30), floats(n, low=1, high=100), floats(n, low=0.25, high=10)

    def is_right(call: Array) -> bool:
        at, cdf = sample(n), np.vectorize(lambda x: 0.5 * math.erfc(-x / math.sqrt(2)))
        s, k, t = (array[at].astype("f8") for array in (spot, strike, years))
        d1 = (np.log(s / k) + (rate + sigma**2 / 2) * t) / (sigma * np.sqrt(t))
        return close(call[at], s * cdf(d1) - k * np.exp(-rate * t) * cdf(d1 - sigma * np.sqrt(t)), 1e-5)

    args: list[Argument] = [spot, strike, years, poisoned(n), f32(rate), f32(sigma)]
    return Workload(Launch("black_scholes", (n,), None, args), 3, is_right)


def mandelbrot(large: bool) -> Workload:
    n, limit = 8192 if large else 1024, 256

    def is_right(steps: Array) -> bool:
        at = sample(n * n)
        c = (at % n * 3 / n - 2) + 1j * (at // n * 3 / n - 1.5)
        z, want = np.zeros_like(c), np.zeros(len(c), "i4")
        for _ in range(limit):
            inside = np.abs(z) < 2
            z = np.where(inside, z * z + c, z)
            want += inside
        return bool((steps.ravel()[at] == want).mean() > 0.99)  # rounding moves points on the boundary

    args: list[Argument] = [poisoned((n, n), "i4"), i32(n), f32(3 / n), i32(limit)]
    return Workload(Launch("mandelbrot", (n, n), None, args), 0, is_right)


def nbody(large: bool) -> Workload:
    n, softening = 1 << (17 if large else 12), 0.01
    bodies = floats(n, 4)

    def is_right(pull: Array) -> bool:
        at = sample(n, 30)
        offset = bodies[None, :, :3].astype("f8") - bodies[at, None, :3]
        weight = bodies[:, 3] * ((offset**2).sum(2) + softening) ** -1.5
        return close(pull[at, :3], (offset * weight[..., None]).sum(1), 1e-3)

    return Workload(Launch("nbody", (n,), None, [bodies, poisoned((n, 4)), i32(n), f32(softening)]), 1, is_right)


def histogram(large: bool) -> Workload:
    groups, per_item = 16384 if large else 512, 64
    data = integers((groups, 256 * per_item), 0, 256, "u1")
    args: list[Argument] = [data, poisoned((groups, 256), "u4"), u32(per_item)]
    return Workload(Launch("histogram", (groups * 256,), (256,), args), 1,
                    lambda bins: all(np.array_equal(bins[g], np.bincount(data[g], minlength=256))
                                     for g in sample(groups, 200)))


def spmv(large: bool) -> Workload:
    n = 1 << (21 if large else 18)
    starts = np.r_[0, np.cumsum(rng.integers(1, 32, n))].astype("i4")
    rows = np.repeat(np.arange(n), np.diff(starts))
    columns = ((rows + rng.integers(-2000, 2000, len(rows))) % n).astype("i4")
    values, x = floats(len(rows)), floats(n)
    return Workload(Launch("spmv", (n,), None, [starts, columns, values, x, poisoned(n)]), 4,
                    lambda y: close(y, np.add.reduceat(values * x[columns], starts[:-1])))


def kmeans(large: bool) -> Workload:
    n, dims, clusters = 1 << (23 if large else 18), 8, 32
    points, centres = floats(n, dims), floats(clusters, dims)
    at = sample(n)
    return Workload(Launch("kmeans", (n,), None, [points, centres, poisoned(n), i32(dims), i32(clusters)]), 2,
                    lambda nearest: close(nearest[at], ((points[at, None] - centres) ** 2).sum(2).min(1)))


WORKLOADS: list[Maker] = [matmul_rows, sgemm_naive, sgemm_tiled, axpy, reduce, convolve, black_scholes,
                          mandelbrot, nbody, histogram, spmv, kmeans]
