"""Runs a launch through the `krn` tool, in a process of its own."""

import json
import subprocess
from pathlib import Path

import numpy as np

from .launch import HostError, Launch, Local, Times, Value


class KrnRun:
    """Saves the launch's buffers in `folder` once, to be run from there any number of times."""

    def __init__(self, krn: str, source: Path, launch: Launch, gpu: bool, folder: str) -> None:
        self.device = "gpu" if gpu else "cpu"
        self.command = [krn, "run", str(source), "--kernel", launch.kernel, "--device", self.device, "--json",
                        "--global", ",".join(map(str, launch.global_size))]
        if launch.local_size:
            self.command += ["--local", ",".join(map(str, launch.local_size))]
        for index, arg in enumerate(launch.args):
            if isinstance(arg, Local):
                self.command.append(f"local:{arg.nbytes}")
            elif isinstance(arg, Value):
                self.command.append(repr(arg.data.item()))
            else:
                np.save(f"{folder}/{index}.npy", arg)
                self.command.append(f"@{folder}/{index}.npy")

    def run(self, repeat: int, *options: str) -> Times:
        result = subprocess.run([*self.command, "--repeat", str(repeat), *options], capture_output=True, text=True)
        if result.returncode:
            raise HostError(result.stderr.strip() or f"krn ended with status {result.returncode}")
        report = json.loads(result.stdout)
        times = Times(report["compile_ms"], report["launch_ms"], report["device_ms"])
        if report["device_type"] != self.device or {len(times.launch_ms), len(times.device_ms)} != {repeat}:
            raise HostError("wrong device or number of launches")
        return times
