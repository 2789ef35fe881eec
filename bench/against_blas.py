#!/usr/bin/python3
"""Times a plain matrix product on the CPU beside the BLAS that NumPy uses, which should be a tuned one.

Both use every core that the process has, so run this under `taskset` to compare them on fewer.
"""

import argparse
import tempfile
import timeit
from pathlib import Path

import numpy as np
from hosts.krn import KrnRun
from hosts.launch import Argument, Launch, Times
from suites.workload import close, f32, floats, i32, poisoned

SOURCE = Path(__file__).with_name("kernels") / "everyday" / "gemm_guarded.krn"
SIZE, LAUNCHES = 2048, 20


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--krn", required=True, help="path of the krn tool")
    options = parser.parse_args()
    a, b = floats(SIZE, SIZE), floats(SIZE, SIZE)
    args: list[Argument] = [a, b, poisoned((SIZE, SIZE)), f32(1.5), i32(SIZE), i32(SIZE), i32(SIZE)]
    with tempfile.TemporaryDirectory() as scratch:
        krn = KrnRun(options.krn, SOURCE, Launch("gemm_guarded", (SIZE, SIZE), (32, 8), args), False, scratch)
        ours = krn.run(LAUNCHES, "--save", f"2={scratch}/out.npy").steady()
        if not close(np.load(f"{scratch}/out.npy").reshape(SIZE, SIZE), 1.5 * a @ b):
            raise SystemExit("wrong result")
    seconds = timeit.repeat(lambda: a @ b, number=1, repeat=LAUNCHES)
    theirs = Times(launch_ms=[1000 * each for each in seconds]).steady()
    print(f"krn {ours:.1f} ms, BLAS {theirs:.1f} ms, share {theirs / ours:.2f}x")


if __name__ == "__main__":
    main()
