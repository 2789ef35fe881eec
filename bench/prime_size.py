#!/usr/bin/python3
"""Times launches over a prime number of work-items, which no group size divides, against the next round number.

The two sizes take turns, each in a process of its own, and the median of each is compared.
"""

import argparse
import dataclasses
import statistics
import tempfile
from pathlib import Path

import numpy as np
from hosts.krn import KrnRun
from suites import core

KERNELS = Path(__file__).with_name("kernels")
ROUNDS = 9


def prime_below(number: int) -> int:
    return next(n for n in range(number - 1, 1, -1) if all(n % divisor for divisor in range(2, int(n**0.5) + 1)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--krn", required=True, help="path of the krn tool")
    parser.add_argument("--gpu", action="store_true")
    options = parser.parse_args()
    for maker in (core.axpy, core.black_scholes, core.kmeans):
        workload, milliseconds, results = maker(options.gpu), [], {}
        source, (round_size,) = KERNELS / f"{maker.__name__}.krn", workload.launch.global_size
        prime = prime_below(round_size)
        for size in (round_size, prime) * ROUNDS:
            with tempfile.TemporaryDirectory() as scratch:
                launch = dataclasses.replace(workload.launch, global_size=(size,))
                krn = KrnRun(options.krn, source, launch, options.gpu, scratch)
                times = krn.run(30, "--save", f"{workload.output}={scratch}/out.npy")
                milliseconds.append(times.steady(on_device=options.gpu))
                results[size] = np.load(f"{scratch}/out.npy")
        whole, part = results[round_size], results[prime]
        if not (workload.accepts(whole) and np.array_equal(whole[:prime], part[:prime])
                and np.isnan(part[prime:]).all()):
            raise SystemExit(f"{maker.__name__}: wrong result")
        round_ms, prime_ms = statistics.median(milliseconds[0::2]), statistics.median(milliseconds[1::2])
        print(f"{maker.__name__:16}{prime} items take {prime_ms / round_ms:.2f}x the {round_ms:.3f} ms of {round_size}")


if __name__ == "__main__":
    main()
