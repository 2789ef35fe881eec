"""A second suite, of other kinds of kernel: it shows whether what helps the main one helps in general."""

import numpy as np
from hosts.launch import Argument, Array, Launch, Local

from .workload import Maker, Workload, close, f32, floats, i32, integers, poisoned, sample, u32


def heat(large: bool) -> Workload:
    n, rate = 8192 if large else 3072, 0.125
    now = floats(n, n)

    def is_right(after: Array) -> bool:
        want, inner = now.copy(), now[1:-1, 1:-1]
        want[1:-1, 1:-1] += rate * (now[1:-1, :-2] + now[1:-1, 2:] + now[:-2, 1:-1] + now[2:, 1:-1] - 4 * inner)
        return close(after, want, 1e-6)

    args: list[Argument] = [now, poisoned((n, n)), i32(n), i32(n), f32(rate)]
    return Workload(Launch("heat", (n, n), None, args), 1, is_right, (8 * n * n, "B"))


def laplace3d(large: bool) -> Workload:
    n = 384 if large else 192
    field = floats(n, n, n)

    def is_right(out: Array) -> bool:
        z = sample(n, 6)
        planes = field[z]
        sides = np.sum([np.roll(planes, shift, axis) for shift in (-1, 1) for axis in (1, 2)], 0)
        return close(out[z], sides + field[z - 1] + field[(z + 1) % n] - 6 * planes, 1e-6)

    return Workload(Launch("laplace3d", (n, n, n), None, [field, poisoned((n, n, n)), i32(n)]), 1, is_right,
                    (8 * n**3, "B"))


def scan(large: bool) -> Workload:
    n = 1 << (26 if large else 22)
    values = integers((n // 256, 256), -99, 100)
    return Workload(Launch("scan", (n,), (256,), [values, poisoned(values.shape, "i4"), Local(1024)]), 1,
                    lambda totals: np.array_equal(totals, values.cumsum(1, "i4")), (8 * n, "B"))


def sobel(large: bool) -> Workload:
    n = 12288 if large else 3072
    image = integers((n, n), 0, 256, "u1")

    def is_right(out: Array) -> bool:
        rows = sample(n, 64)
        above, here, below = (np.pad(image[np.clip(rows + dy, 0, n - 1)], ((0, 0), (1, 1)), "edge").astype("i4")
                              for dy in (-1, 0, 1))
        smooth, change = above + 2 * here + below, below - above
        across, down = smooth[:, 2:] - smooth[:, :-2], change[:, :-2] + 2 * change[:, 1:-1] + change[:, 2:]
        return np.array_equal(out[rows], np.minimum((np.abs(across) + np.abs(down)) // 4, 255))

    return Workload(Launch("sobel", (n, n), None, [image, poisoned((n, n), "u1"), i32(n), i32(n)]), 1, is_right)


def grey(large: bool) -> Workload:
    n = 1 << (27 if large else 23)
    colour, at = integers((n, 3), 0, 256, "u1"), sample(n, 1 << 16)
    return Workload(Launch("grey", (n,), None, [colour, poisoned(n, "u1"), i32(3)]), 1,
                    lambda out: np.array_equal(out[at], colour[at] @ np.array([77, 150, 29]) >> 8), (4 * n, "B"))


def polynomial(large: bool) -> Workload:
    n, terms = 1 << (24 if large else 20), 64
    points, coefficients, at = floats(n, low=-1).astype("f8"), floats(terms).astype("f8"), sample(n)
    return Workload(Launch("polynomial", (n,), None, [points, coefficients, poisoned(n, "f8"), i32(terms)]), 2,
                    lambda values: close(values[at], np.polyval(coefficients, points[at]), 1e-13))


def digit_sum(large: bool) -> Workload:
    n, base = 1 << (25 if large else 21), 10
    numbers, at = integers(n, 0, 1 << 32, "u4"), sample(n)
    return Workload(Launch("digit_sum", (n,), None, [numbers, poisoned(n, "u4"), u32(base)]), 1,
                    lambda sums: np.array_equal(sums[at], [sum(map(int, str(number))) for number in numbers[at]]))


def search(large: bool) -> Workload:
    n, count = 1 << (24 if large else 20), 100_000
    table, keys, at = np.sort(integers(count, 0, 1 << 30)), integers(n, 0, 1 << 30), sample(n)
    return Workload(Launch("search", (n,), None, [table, keys, poisoned(n, "i4"), i32(count)]), 2,
                    lambda places: np.array_equal(places[at], np.searchsorted(table, keys[at])))


def spectrum(large: bool) -> Workload:
    n, length = 1 << (20 if large else 14), 256
    signal, step, at = floats(length, low=-1), 3 / n, sample(n, 256)
    return Workload(Launch("spectrum", (n,), None, [signal, poisoned(n), i32(length), f32(step)]), 1,
                    lambda power: close(power[at], np.abs(np.exp(-1j * step * np.outer(at, range(length))) @ signal)**2,
                                        1e-3))


def transpose(large: bool) -> Workload:
    n = 8192 if large else 2048
    matrix, rows = floats(n, n), sample(n, 256)
    return Workload(Launch("transpose", (n, n), None, [matrix, poisoned((n, n)), i32(n), i32(n)]), 1,
                    lambda out: np.array_equal(out[rows], matrix.T[rows]), (8 * n * n, "B"))


WORKLOADS: list[Maker] = [heat, laplace3d, scan, sobel, grey, polynomial, digit_sum, search, spectrum, transpose]
