"""Kernels made to reach the machine's limits, against which the rates of the other suites can be read."""

import numpy as np
from hosts.launch import Launch

from .workload import Maker, Workload, close, f32, floats, i32, poisoned


def bandwidth(large: bool) -> Workload:
    n = 1 << (25 if large else 23)
    data = floats(n, 4)
    return Workload(Launch("bandwidth", (n,), None, [poisoned((n, 4)), data]), 0,
                    lambda out: np.array_equal(out, data), (2 * data.nbytes, "B"))


def arithmetic(large: bool) -> Workload:
    n, chains, steps = 1 << (22 if large else 15), 12, 2048
    scale, shift = 1 - 2**-10, 2**-10  # each chain creeps towards 1
    want = chains + ((np.arange(n) & 15) * chains + sum(range(chains)) - chains) * scale**steps
    return Workload(Launch("arithmetic", (n,), None, [poisoned(n), f32(scale), f32(shift), i32(steps)]), 0,
                    lambda out: close(out, want), (2 * n * chains * steps, "op"))


WORKLOADS: list[Maker] = [bandwidth, arithmetic]
