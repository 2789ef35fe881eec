#!/usr/bin/python3
"""Times a new process from source text to its first result, with an empty cache and with a filled one."""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from hosts.krn import KrnRun
from suites import core

KERNELS = Path(__file__).with_name("kernels")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--krn", required=True, help="path of the krn tool")
    parser.add_argument("--gpu", action="store_true")
    options = parser.parse_args()
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    for maker in (core.convolve, core.black_scholes, core.sgemm_tiled):
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["KRN_CACHE"] = f"{scratch}/cache"
            krn = KrnRun(options.krn, KERNELS / f"{maker.__name__}.krn", maker(False).launch, options.gpu, scratch)
            runs = [krn.run(1) for _ in range(4)]
        # The kernel's own time is the same either way, and would only measure the size of the workload.
        cold, *warm = (times.compile_ms + times.launch_ms[0] - times.device_ms[0] for times in runs)
        print(f"{maker.__name__:16}cold {cold:.1f} ms, warm {statistics.median(warm):.1f} ms: "
              f"{statistics.median(warm) / cold:.2f} of the time")


if __name__ == "__main__":
    main()
