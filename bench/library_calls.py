#!/usr/bin/python3
"""Times a library's calls one by one on each CPU platform, and compares the first with the best of the others.

  library_calls.py opencv --platform krn=VENDORS_DIR --platform intel=VENDORS_DIR

The platforms take turns at each call, so that all meet the same load on the machine. A call's time is the median of the
later half of its repetitions. Results are not checked.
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

TURNS = 8


def serve(options: argparse.Namespace) -> None:
    """Prints the names of the calls. Then takes a turn at each one that it is sent, and prints the milliseconds."""
    calls = importlib.import_module(f"calls.{options.library}").calls()
    print(*calls, flush=True)
    for line in sys.stdin:
        times: list[float] = []
        while not times or sum(times[1:]) < 1000 * options.seconds / TURNS:
            times.append(1000 * timeit.timeit(calls[line.strip()], number=1))
        print(*times, flush=True)


class Platform:
    """A process that serves calls. If one kills it, a new process goes on."""

    def __init__(self, vendors: Path) -> None:
        # A runtime in a conda prefix needs that prefix's libraries, but the libraries under test load Debian's first.
        own = [path for name in ("libstdc++.so.6", "libtbb.so.12")
               if (path := vendors / "../../../lib" / name).exists()]
        self.environment = os.environ | {"OCL_ICD_VENDORS": str(vendors), "LD_PRELOAD": ":".join(map(str, own)),
                                         "KRN_CACHE": "off"}
        self.names = self.start()
        if not self.names:
            sys.exit(f"{vendors}: the library does not start")

    def start(self) -> list[str]:
        self.child = subprocess.Popen([sys.executable, *sys.argv, "--child"], env=self.environment, text=True,
                                      stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        return self.answer()

    def answer(self) -> list[str]:
        assert self.child.stdout
        return self.child.stdout.readline().split()

    def take_turn(self, name: str) -> list[float]:
        print(name, file=self.child.stdin, flush=True)
        if times := self.answer():
            return list(map(float, times))
        self.start()
        return [math.inf]


def measure(name: str, platforms: list[Platform]) -> list[float]:
    """A call that fails counts as infinitely slow."""
    times: list[list[float]] = [[] for _ in platforms]
    for _ in range(TURNS):
        for platform, own in zip(platforms, times):
            own += [] if math.inf in own else platform.take_turn(name)
    return [math.inf if math.inf in own else Times(launch_ms=own).steady() for own in times]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("library", choices=["opencv", "clblast"])
    parser.add_argument("--platform", action="append", required=True, metavar="NAME=VENDORS_DIR")
    parser.add_argument("--seconds", type=float, default=0.3, help="for how long each call is repeated")
    parser.add_argument("--only", help="comma-separated names of calls")
    parser.add_argument("--child", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.child:
        return serve(options)

    folders = dict(each.partition("=")[::2] for each in options.platform)
    platforms = [Platform(Path(vendors).absolute()) for vendors in folders.values()]
    print(f"{'ms':24}" + "".join(f"{name:>10}" for name in folders) + "   best peer / first")
    ratios = []
    for name in options.only.split(",") if options.only else platforms[0].names:
        ours, *peers = measure(name, platforms)
        line = f"{name:24}" + "".join(f"{time:10.3f}" for time in (ours, *peers))
        if ours == math.inf:
            sys.exit(f"{name} failed on the first platform")
        if (best := min(peers, default=math.inf)) < math.inf:
            ratios.append(best / ours)
            line += f"{ratios[-1]:9.2f}x"
        print(line, flush=True)
    if ratios:
        print(f"geomean {statistics.geometric_mean(ratios):.2f}x, worst {min(ratios):.2f}x, "
              f"{sum(ratio < 0.9 for ratio in ratios)} of {len(ratios)} under 0.9x")


if __name__ == "__main__":
    main()
