"""Runs each kernel of a test file at several widths, and compares all with the scalar code.

A kernel is `KERNEL(name)`, with `in` (SIZE numbers below 1000), `out` (SIZE zeros) and `n` (which is 5). These lines,
before it, say more:

    // LAUNCH: --global 37           the default is 150 work-items
    // EXPECT: a[i] + 1              out[i] for each work-item, in Python, where `a` is `in`
    // REPORT: vectorised            a part of what the back end says of the kernel for AVX2, at a width of 8
    // CHOICE: not vectorised        the same, where the back end chooses the width
"""

import math
import os
import platform
import random
import re
import subprocess
import sys
import tempfile
from pathlib import Path

SIZE = 1024
PRELUDE = "-DKERNEL(name)=kernel void name(global const int *in, global int *out, int n)"
NUMBERS = random.Random(1).choices(range(1000), k=SIZE)
VARIANTS = [
    {"KRN_CPU_WIDTH": "1"},
    {},
    {"KRN_SPECIALISE": "always"},
    {"KRN_SPECIALISE": "always", "KRN_CPU_CACHE": "1"},
    {"KRN_CPU_WIDTH": "8"},
    {"KRN_CPU_WIDTH": "32"},
    {"KRN_CPU_WIDTH": "4", "KRN_CPU_TARGET": "sse2" if platform.machine() == "x86_64" else "neon"},
]


def run(path, name, launch, variant):
    command = ["krn", "run", path, "--kernel", name, "--device", "cpu", *launch.split(), PRELUDE, "--print", "out",
               "values:" + ",".join(map(str, NUMBERS)), f"zeros:{SIZE}", "5"]
    result = subprocess.run(command, env=os.environ | {"KRN_SPECIALISE": "off"} | variant, capture_output=True,
                            text=True, timeout=120)
    if result.returncode:
        raise AssertionError(f"{variant}: exit status {result.returncode}: {result.stderr}")
    return [int(word) for word in result.stdout.split("out:")[1].split()]


def compare(got, wanted, what):
    for index, (left, right) in enumerate(zip(got, wanted)):
        if left != right:
            raise AssertionError(f"{what}: out[{index}] is {left}, not {right}")


def expect_report(path, name, variant, wanted):
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run(["krnc", path, PRELUDE, "-o", f"{folder}/all.spv"], check=True)
        subprocess.run(["krn-driver-dump", "--cpu", f"{folder}/all.spv", name], check=True, stdout=subprocess.DEVNULL,
                       env=os.environ | variant | {"KRN_CPU_DUMP": folder, "KRN_CPU_TARGET": "avx2"})
        report = Path(folder, f"{name}.txt").read_text()
    if wanted not in report:
        raise AssertionError(f"'{wanted}' is not in the report:\n{report}")


def check(path, name, notes):
    launch = notes.get("LAUNCH", "--global 150")
    scalar = run(path, name, launch, VARIANTS[0])
    if not any(scalar):
        raise AssertionError("the kernel writes nothing")
    if "EXPECT" in notes:
        items = math.prod(map(int, launch.split()[1].split(",")))
        compare(scalar, [eval(notes["EXPECT"], {"a": NUMBERS, "i": i}) for i in range(items)], "width 1")
    for variant in VARIANTS[1:]:
        compare(run(path, name, launch, variant), scalar, variant or "the host's width")
    expect_report(path, name, {"KRN_CPU_WIDTH": "8"}, notes.get("REPORT", "work-items at a time"))
    if "CHOICE" in notes:
        expect_report(path, name, {}, notes["CHOICE"])


def main(path):
    kernels = re.findall(r"((?:^//.*\n)*)^KERNEL\((\w+)\)", Path(path).read_text(), re.MULTILINE)
    failures = [] if kernels else ["no kernels"]
    for comments, name in kernels:
        try:
            check(path, name, dict(re.findall(r"// (LAUNCH|EXPECT|REPORT|CHOICE): (.*)", comments)))
        except AssertionError as error:
            failures.append(f"{name}: {error}")
    sys.exit("\n".join(failures) or 0)


main(sys.argv[1])
