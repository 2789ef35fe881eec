#!/usr/bin/python3
"""Times a library's calls one by one on each CPU platform, and compares the first with the best of the others.

  library_calls.py opencv --platform krn=VENDORS_DIR --platform intel=VENDORS_DIR

A call's time is the median of the later half of its repetitions. Results are not checked.
"""

import argparse
import importlib
import math
import os
import statistics
import subprocess
import sys
import timeit
from pathlib import Path

from hosts.launch import Times

FEWEST_REPETITIONS = 4


def time_calls(options: argparse.Namespace) -> None:
    """Prints each name before its call runs, and the milliseconds after."""
    for name, call in importlib.import_module(f"calls.{options.library}").calls().items():
        if name in options.child or (options.only and name not in options.only.split(",")):
            continue
        print(name, end=" ", flush=True)
        times: list[float] = []
        while len(times) < FEWEST_REPETITIONS or sum(times[1:]) < 1000 * options.seconds:
            times.append(1000 * timeit.timeit(call, number=1))
        print(Times(launch_ms=times).steady(), flush=True)


def measure(vendors: Path) -> dict[str, float]:
    """A call that kills its process counts as infinitely slow, and a new process goes on after it."""
    # A runtime in a conda prefix needs that prefix's libraries, but the libraries under test load Debian's first.
    own = [path for name in ("libstdc++.so.6", "libtbb.so.12") if (path := vendors / "../../../lib" / name).exists()]
    environment = os.environ | {"OCL_ICD_VENDORS": str(vendors), "LD_PRELOAD": ":".join(map(str, own)),
                                "KRN_CACHE": "off"}
    times: dict[str, float] = {}
    while True:
        child = subprocess.run([sys.executable, *sys.argv, "--child", *times], env=environment, capture_output=True,
                               text=True)
        for name, _, milliseconds in (line.partition(" ") for line in child.stdout.splitlines()):
            times[name] = float(milliseconds or "inf")
        if child.returncode == 0:
            return times
        if not child.stdout:
            sys.exit(f"{vendors}: {child.stderr.strip()[-300:]}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", choices=["opencv", "clblast"])
    parser.add_argument("--platform", action="append", required=True, metavar="NAME=VENDORS_DIR")
    parser.add_argument("--seconds", type=float, default=0.3, help="for how long each call is repeated")
    parser.add_argument("--only", help="comma-separated names of calls")
    parser.add_argument("--child", nargs="*", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child is not None:
        return time_calls(options)

    platforms = dict(each.partition("=")[::2] for each in options.platform)
    ours, *peers = [measure(Path(vendors).absolute()) for vendors in platforms.values()]
    print(f"{'ms':24}" + "".join(f"{name:>10}" for name in platforms) + "   best peer / first")
    ratios = []
    for name, time in ours.items():
        line = f"{name:24}" + "".join(f"{times[name]:10.3f}" for times in (ours, *peers))
        if (best := min((times[name] for times in peers), default=math.inf)) < math.inf and time < math.inf:
            ratios.append(best / time)
            line += f"{ratios[-1]:9.2f}x"
        print(line)
    if math.inf in ours.values():
        sys.exit("a call failed on the first platform")
    if ratios:
        print(f"geomean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x, "
              f"{sum(ratio < 0.9 for ratio in ratios)} of {len(ratios)} under 0.9x")


if __name__ == "__main__":
    main()
