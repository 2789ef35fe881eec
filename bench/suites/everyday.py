"""Kernels as people first write them, in shapes that the main suite lacks."""

import numpy as np
from hosts.launch import Argument, Array, Launch
from numpy.lib.stride_tricks import sliding_window_view

from .workload import Maker, Workload, close, f32, floats, i32, integers, poisoned, rng, sample


def gemv_rows(large: bool) -> Workload:
    rows, cols = (32768, 8000) if large else (4096, 4000)
    a, x = floats(rows, cols), floats(cols)
    return Workload(Launch("gemv_rows", (rows,), (256,), [a, x, poisoned(rows), i32(rows), i32(cols)]), 2,
                    lambda y: close(y, a @ x))


def gemm_guarded(large: bool) -> Workload:
    ni, nj, nk = (4000, 4090, 3000) if large else (1000, 1010, 700)
    a, b, probe = floats(ni, nk), floats(nk, nj), rng.random(nj)
    args: list[Argument] = [a, b, poisoned((ni, nj)), f32(1.5), i32(ni), i32(nj), i32(nk)]
    return Workload(Launch("gemm_guarded", (nj + -nj % 32, ni + -ni % 8), (32, 8), args), 2,
                    lambda c: close(c @ probe, 1.5 * a @ (b @ probe)))


def conv_layer(large: bool) -> Workload:
    side, channels = (256, 256) if large else (128, 64)
    image, weights = floats(channels, side, side), floats(channels, channels, 3, 3, low=-1)
    windows = sliding_window_view(np.pad(image, ((0, 0), (1, 1), (1, 1))), (1, 3, 3))[..., 0, :, :]
    rows = [0, 1, side // 2, side - 1]
    args: list[Argument] = [image, weights, poisoned(image.shape), i32(side), i32(channels)]
    return Workload(Launch("conv_layer", (side, side, channels), None, args), 2,
                    lambda out: close(out[:, rows], np.einsum("cyxij,fcij->fyx", windows[:, rows], weights).clip(0)))


def layer_norm(large: bool) -> Workload:
    rows, cols = 1 << (17 if large else 13), 768
    x, gain, at = floats(rows, cols), floats(cols), sample(rows, 256)
    want = (x[at] - x[at].mean(1, keepdims=True)) / np.sqrt(x[at].var(1, keepdims=True) + 1e-5) * gain
    return Workload(Launch("layer_norm", (rows,), None, [x, gain, poisoned(x.shape), i32(cols)]), 2,
                    lambda y: close(y[at], want))


def count_atomic(large: bool) -> Workload:
    """The counts grow with each launch, so they must be one multiple of the right ones."""
    n, classes = 1 << (24 if large else 21), 64
    x = floats(n)
    want = np.bincount((x * classes).astype("i4"), minlength=classes)
    return Workload(Launch("count_atomic", (n,), None, [x, np.zeros(classes, "u4"), i32(classes)]), 1,
                    lambda counts: bool(counts.any()) and np.array_equal(counts, want * (int(counts.sum()) // n)))


def attention(large: bool) -> Workload:
    queries, keys = (1 << 17, 2048) if large else (2048, 1024)
    q, k, v, at = floats(queries, 32, low=-1), floats(keys, 32, low=-1), floats(keys, 32), sample(queries, 64)
    weights = np.exp(q[at] @ k.T)
    return Workload(Launch("attention", (queries,), None, [q, k, v, poisoned(q.shape), i32(keys)]), 3,
                    lambda out: close(out[at], weights @ v / weights.sum(1, keepdims=True)))


def lattice(large: bool) -> Workload:
    w, h = (3840, 2160) if large else (1280, 720)
    cells = floats(h, w, 9)

    def is_right(out: Array) -> bool:
        f = np.stack([np.roll(cells[..., s], (s // 3 - 1, s % 3 - 1), (0, 1)) for s in range(9)], -1)
        return close(out, f + 0.5 * (f.mean(-1, keepdims=True) - f))

    args: list[Argument] = [cells, poisoned(cells.shape), i32(w), i32(h), f32(0.5)]
    return Workload(Launch("lattice", (w, h), None, args), 1, is_right)


def edit_distance(large: bool) -> Workload:
    n, m = 1 << (22 if large else 16), 24
    words, lengths, pattern = integers((n, 32), 0, 4, "u1"), integers(n, 8, 33), integers(m, 0, 4, "u1")

    def distance(index: int) -> int:
        row = list(range(m + 1))
        for letter in words[index, : lengths[index]]:
            above, row = row, [row[0] + 1]
            for j in range(m):
                row.append(min(row[j] + 1, above[j + 1] + 1, above[j] + (letter != pattern[j])))
        return row[m]

    return Workload(Launch("edit_distance", (n,), None, [words, lengths, pattern, poisoned(n, "i4"), i32(m)]), 3,
                    lambda out: all(out[index] == distance(index) for index in sample(n, 64)))


def grid_stride(large: bool) -> Workload:
    n, items = (1 << 27, 1 << 15) if large else (1 << 24, 1 << 14)
    x, y = floats(n), floats(n)
    return Workload(Launch("grid_stride", (items,), (256,), [x, y, poisoned(items), i32(n)]), 2,
                    lambda partial: close(partial, (x * y).reshape(-1, items).sum(0, dtype="f8")))


def median(large: bool) -> Workload:
    w, h = (7680, 4320) if large else (1280, 720)
    image = integers((h, w), 0, 80, "u1")
    windows, rows = sliding_window_view(np.pad(image, 1, "edge"), (3, 3)), sample(h, 32)
    return Workload(Launch("median", (w, h), None, [image, poisoned((h, w), "u1"), i32(w), i32(h)]), 1,
                    lambda out: np.array_equal(out[rows], np.median(windows[rows], (2, 3))))


WORKLOADS: list[Maker] = [gemv_rows, gemm_guarded, conv_layer, layer_norm, count_atomic, attention,
                          lattice, edit_distance, grid_stride, median]
