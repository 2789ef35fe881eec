#!/usr/bin/python3
"""Runs generated kernels in several ways, and reports those whose results differ.

  compare.py --count 500 --keep failures --way opencl

The reference is -O0 on the CPU, one work-item at a time. `opencl` hands the source to the implementation that
OCL_ICD_VENDORS names, which may be the one at fault: PoCL 7.1 crashes on loops with two entries.
With --keep, a kernel that fails is reduced and saved with the commands that show the failure.
"""

import argparse
import os
import shlex
import sys
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import generator
import nests
import records
import stencils
from runner import Runner

HERE = Path(__file__).resolve().parent

# The variables and the build options of each way, and any further argument of the runner.
WAYS = {
    "reference": ("KRN_DEVICE=cpu KRN_SPECIALISE=off KRN_CPU_WIDTH=1", "-O0"),
    "optimised": ("KRN_DEVICE=cpu KRN_SPECIALISE=off KRN_CPU_WIDTH=1", "-O2"),
    "vectorised": ("KRN_DEVICE=cpu KRN_SPECIALISE=off", "-O2"),
    "width-8": ("KRN_DEVICE=cpu KRN_SPECIALISE=off KRN_CPU_WIDTH=8", "-O2"),  # also where the estimate prefers 1
    "calls": ("KRN_DEVICE=cpu KRN_SPECIALISE=off KRN_CPU_WIDTH=8 KRN_CPU_CALLS=1", "-O0"),
    "draft": ("KRN_DEVICE=cpu KRN_SPECIALISE=off KRN_CPU_DRAFT=1", "-O2"),
    "specialised": ("KRN_DEVICE=cpu KRN_SPECIALISE=always", "-O2"),
    "as-nvidia": ("KRN_DEVICE=cpu KRN_SPECIALISE=off", "-O2", "--as-nvidia"),
    "gpu": ("KRN_DEVICE=gpu KRN_SPECIALISE=off", "-O2"),
    "gpu-specialised": ("KRN_DEVICE=gpu KRN_SPECIALISE=always", "-O2"),
    "opencl": ("", "-w -cl-opt-disable"),
}
CPU_WAYS = ["optimised", "vectorised", "width-8", "calls", "draft", "specialised", "as-nvidia"]
FAMILIES = {"any": generator.generate, "nests": nests.generate, "stencils": stencils.generate,
            "records": records.generate}

# The words by which the compiler's remarks show that a candidate was applied.
APPLIED = {
    "merged work-items": "each work-item does the work of",
    "lanes swapped": "change places",
    "bands": "run in bands",
    "staged loads": "this load goes through",
    "staged stores": "this store goes through",
    "batches": "in batches of",
    "local sums": "sums its atomics",
    "merged groups": "each group does the work of",
    "local memory bypassed": "the barriers are gone",
    "blocks": "run in blocks of",
}


class Tester(threading.local):
    """Each thread has its own runners."""

    def __init__(self, program, timeout):
        self.runners = {}
        for way, (variables, flags, *more) in WAYS.items():
            command = [sys.executable, str(HERE / "run_on_opencl.py")] if way == "opencl" else [program]
            command += [f"{flags} -cl-std=CL3.0", *more]
            self.runners[way] = Runner(["env", "KRN_CACHE=off", "KRN_VERIFY=1", *variables.split(), *command], timeout)

    def run(self, way, kernel):
        return self.runners[way].run(kernel.source())

    def first_failure(self, kernel, ways):
        """A way and what is wrong with it, or None."""
        expected = self.run("reference", kernel)
        if isinstance(expected, str):
            return "reference", expected
        for way in ways:
            actual = self.run(way, kernel)
            if isinstance(actual, str):
                return way, actual
            if actual != expected:
                index = [word == right for word, right in zip(actual, expected, strict=True)].index(False)
                return way, f"word {index} is {actual[index]}, not {expected[index]}"
        return None

    def reduce(self, kernel, block, way):
        """Deletes each statement of the block, and of the blocks within it, that the failure does not need."""
        for index in reversed(range(len(block))):
            statement = block[index]
            if isinstance(statement, str):
                continue
            del block[index]
            failure = self.first_failure(kernel, [way])
            if not failure or failure[0] != way:
                block.insert(index, statement)
        for statement in block:
            for part in statement if isinstance(statement, list) else []:
                if isinstance(part, list):
                    self.reduce(kernel, part, way)

    def check(self, seed, family, ways, folder):
        """What is wrong, or else the candidates that were applied."""
        kernel = FAMILIES[family](seed)
        failure = self.first_failure(kernel, ways)
        if not failure:
            return [name for name, words in APPLIED.items() if any(words in self.runners[way].remarks for way in ways)]
        way, problem = failure
        if folder:
            self.reduce(kernel, kernel.body, way)
            path = folder / f"{seed}-{way}.cl"
            folder.mkdir(parents=True, exist_ok=True)
            commands = "".join(f"// {shlex.join(self.runners[name].command)} < {path}\n"
                               for name in ("reference", way))
            path.write_text(kernel.source() + commands)
        return f"seed {seed}, {way}: {problem}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--runner", default=str(HERE.parent.parent / "build/bin/krn-run-generated"))
    parser.add_argument("--family", choices=FAMILIES, default="any", help="the kind of kernels")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=100)
    parser.add_argument("--way", action="append", choices=list(WAYS)[1:], help=f"by default {', '.join(CPU_WAYS)}")
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="reduce the failures and save them there")
    parser.add_argument("--jobs", type=int, default=os.cpu_count())
    parser.add_argument("--timeout", type=int, default=120, help="seconds a run")
    options = parser.parse_args()
    tester, ways, failed = Tester(options.runner, options.timeout), options.way or CPU_WAYS, 0
    seeds = range(options.first, options.first + options.count)
    applied = Counter()
    with ThreadPoolExecutor(options.jobs) as pool:
        for outcome in pool.map(lambda seed: tester.check(seed, options.family, ways, options.keep), seeds):
            if isinstance(outcome, str):
                failed += 1
                print(outcome, flush=True)
            else:
                applied.update(outcome)
    print("applied:", ", ".join(f"{name} {applied[name]}" for name in APPLIED))
    print(f"{len(seeds) - failed} kernels agree, {failed} do not")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
