#!/usr/bin/python3
"""Times the same kernel text on krn and on its peers in one run, and checks every result.

  scoreboard.py --krn build/bin/krn --peer intel=VENDORS_DIR --peer pocl=VENDORS_DIR
  scoreboard.py --krn build/bin/krn --gpu --peer nvrtc --peer nvidia-cl=VENDORS_DIR

A peer is `nvrtc`, or NAME=DIR with DIR holding one OpenCL .icd file. Each workload runs in a new
process with every compile cache off. `run` is the median time of the later half of the launches
(host clock on a CPU, device clock on a GPU). `cold` is what compiling costs: the build,
plus the time by which the first launch, and any much slower later one, exceeds a steady launch.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

import numpy as np
from hosts.cuda import CudaHost
from hosts.krn import KrnRun
from hosts.launch import Times
from hosts.opencl import OpenClHost
from suites import core, everyday, extra, library, peak
from suites.workload import Workload

KERNELS = Path(__file__).with_name("kernels")
SUITES = {"core": (core.WORKLOADS, KERNELS), "everyday": (everyday.WORKLOADS, KERNELS / "everyday"),
          "library": (library.WORKLOADS, KERNELS / "library"), "extra": (extra.WORKLOADS, KERNELS / "extra"),
          "peak": (peak.WORKLOADS, KERNELS / "peak")}
NO_CACHES = {"POCL_KERNEL_CACHE": "0", "CUDA_CACHE_DISABLE": "1", "KRN_CACHE": "off"}


class Figures(NamedTuple):
    run: float
    cold: float
    work: float
    unit: str


def run_on_peer(peer: str, source: Path, workload: Workload, options: argparse.Namespace) -> Times:
    host: CudaHost | OpenClHost = CudaHost() if peer == "nvrtc" else OpenClHost(options.gpu)
    started = time.perf_counter()
    program = host.load_source(source.read_bytes())
    compile_ms = (time.perf_counter() - started) * 1e3
    times = host.run(program, workload.launch, options.repeat)
    times.compile_ms = compile_ms
    return times


def run_on_krn(source: Path, workload: Workload, options: argparse.Namespace) -> Times:
    with tempfile.TemporaryDirectory() as scratch:
        krn, saved = KrnRun(options.krn, source, workload.launch, options.gpu, scratch), f"{scratch}/out.npy"
        # With --reset the last launch, not an earlier variant of the kernel, must produce the result.
        krn.run(options.repeat, "--save", f"{workload.output}={saved}", "--reset")
        if not workload.accepts(np.load(saved).reshape(workload.result.shape)):
            sys.exit("wrong result from the last launch")
        times = krn.run(options.repeat, "--save", f"{workload.output}={saved}")
        workload.result[...] = np.load(saved).reshape(workload.result.shape)
    return times


def measure(runner: str, name: str, options: argparse.Namespace) -> Figures:
    makers, folder = SUITES[options.suite]
    workload = {maker.__name__: maker for maker in makers}[name](options.gpu)
    source = folder / f"{name}.krn"
    times = run_on_krn(source, workload, options) if runner == "krn" else run_on_peer(runner, source, workload, options)
    if not workload.accepts(workload.result):
        sys.exit("wrong result")
    return Figures(times.steady(on_device=options.gpu), times.cold(), *workload.work)


def measure_in_child(runner: str, vendors: str, name: str) -> Figures | None:
    environment = os.environ | NO_CACHES | ({"OCL_ICD_VENDORS": vendors} if vendors else {})
    command = ["timeout", "180", sys.executable, *sys.argv, "--child", runner, name]
    result = subprocess.run(command, env=environment, capture_output=True, text=True)
    if result.returncode:
        print(f"{name} on {runner}: {result.stderr.strip()[-300:] or result.returncode}", file=sys.stderr)
        return None
    return Figures(*json.loads(result.stdout.splitlines()[-1]))


def rate(figures: Figures) -> str:
    return f"{figures.work / figures.run / 1e6:9.1f} G{figures.unit}/s" if figures.work else ""


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--krn", required=True, help="path of the krn tool")
    parser.add_argument("--peer", action="append", default=[])
    parser.add_argument("--gpu", action="store_true")
    parser.add_argument("--repeat", type=int, default=10)
    parser.add_argument("--only", help="comma-separated workload names")
    parser.add_argument("--suite", default="core", choices=SUITES)
    parser.add_argument("--child", nargs=2, help=argparse.SUPPRESS)
    return parser.parse_args()


def main() -> int:
    options = parse_options()
    if options.child:
        print(json.dumps(measure(options.child[0], options.child[1], options)))
        return 0

    runners = {"krn": ""} | dict(peer.partition("=")[::2] for peer in options.peer)
    names = options.only.split(",") if options.only else [maker.__name__ for maker in SUITES[options.suite][0]]
    print(f"{'ms: run (cold)':16}" + "".join(f"{runner:>20}" for runner in runners) + "   best peer / krn")
    run, cold, failures = [], [], 0
    for name in names:
        row = [measure_in_child(runner, vendors, name) for runner, vendors in runners.items()]
        line = f"{name:16}" + "".join(f"{r.run:12.3f} ({r.cold:5.0f})" if r else f"{'failed':>20}" for r in row)
        failures += row.count(None)
        ours, peers = row[0], [figures for figures in row[1:] if figures]
        if ours and peers:
            run.append(min(peer.run for peer in peers) / ours.run)
            cold.append(min(peer.cold for peer in peers) / ours.cold)
            line += f"{run[-1]:9.2f}x ({cold[-1]:4.1f}x)"
        print(line + (rate(ours) if ours else ""), flush=True)
    if failures:
        print(f"{failures} runs failed")
    elif run:
        print(f"geomean run {statistics.geometric_mean(run):.2f}x, worst run {min(run):.2f}x, "
              f"geomean cold {statistics.geometric_mean(cold):.2f}x")
    return 1 if failures else 0


if __name__ == "__main__":
    sys.exit(main())
