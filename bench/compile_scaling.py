#!/usr/bin/python3
"""Compiles sources of three shapes at one size and at ten times that, and prints how time and memory grow.

What a nearly empty file costs, which is mostly the start of the process, is taken off both.
"""

import argparse
import os
import subprocess
import tempfile
import time
from pathlib import Path

HEAD = "kernel void k(global uint *data) {\n  uint i = get_global_id(0), x = data[i], y = i;\n"
TAIL = "  data[i] = x ^ y;\n}\n"


def long_function(size: int) -> str:
    return HEAD + "".join(f"  x = x * {2 * n + 3}u + data[(y + {n}) & 1023]; y ^= x >> {n % 13 + 1};\n"
                          for n in range(size)) + TAIL


def many_functions(size: int) -> str:
    helpers = "".join(f"uint f{n}(uint x, uint y) {{ return x > y ? x * {2 * n + 3}u : y ^ (x + {n}); }}\n"
                      for n in range(size))
    return helpers + HEAD + "".join(f"  x = f{n}(x, y);\n" for n in range(size)) + TAIL


def deep_branching(size: int) -> str:
    def tree(low: int, high: int) -> str:
        if high - low == 1:
            return f"{{ y = y * {2 * low + 3}u + data[{low}]; }}\n"
        middle = (low + high) // 2
        return f"{{ x += y; if (x % {size} < {middle}) {tree(low, middle)} else {tree(middle, high)} }}\n"

    return HEAD + tree(0, size) + TAIL


def cost(compiler: str, source: str) -> tuple[float, float]:
    """The least milliseconds of three runs, and the peak MiB."""
    with tempfile.TemporaryDirectory() as scratch:
        Path(scratch, "k.krn").write_text(source)
        runs = []
        for _ in range(3):
            started = time.perf_counter()
            process = subprocess.Popen([compiler, f"{scratch}/k.krn", "-o", f"{scratch}/k.spv"])
            _, process.returncode, usage = os.wait4(process.pid, 0)
            if process.returncode:
                raise SystemExit("the compiler failed")
            runs.append(((time.perf_counter() - started) * 1e3, usage.ru_maxrss / 1024))
    return min(runs)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--compiler", required=True, help="path of krnc")
    parser.add_argument("--size", type=int, default=1000, help="statements, functions or leaves in the smaller source")
    options = parser.parse_args()
    base_ms, base_mib = cost(options.compiler, HEAD + TAIL)
    for shape in (long_function, many_functions, deep_branching):
        (small_ms, small_mib), (large_ms, large_mib) = (cost(options.compiler, shape(options.size * factor))
                                                        for factor in (1, 10))
        print(f"{shape.__name__:16}time {(large_ms - base_ms) / (small_ms - base_ms):5.1f}x "
              f"({small_ms:.0f} to {large_ms:.0f} ms), memory {(large_mib - base_mib) / (small_mib - base_mib):5.1f}x "
              f"({small_mib:.0f} to {large_mib:.0f} MiB)", flush=True)


if __name__ == "__main__":
    main()
