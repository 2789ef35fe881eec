"""Runs a case's launches through `krn run`, with every one specialised."""

import re
import subprocess
import tempfile
from pathlib import Path

import numpy as np
from case_file import DTYPES
from hosts.launch import HostError, Launch, Local, Value


class SpecialisingHost:
    def __init__(self, krnc: str, device: str) -> None:
        self.krn, self.device = str(Path(krnc).with_name("krn")), device

    def run(self, module: str, launch: Launch) -> None:
        """Launches once and leaves the buffers' final contents in launch.args."""
        with tempfile.TemporaryDirectory() as folder:
            Path(folder, "k.kir").write_text(module)
            command = [self.krn, "run", "k.kir", "--kernel", launch.kernel, "--device", self.device,
                       "--specialise", "always"]
            for option, size in ("global", launch.global_size), ("local", launch.local_size), ("offset", launch.offset):
                if size:
                    command.append(f"--{option}={','.join(map(str, size))}")
            for index, (arg, lane) in enumerate(zip(launch.args, _lane_types(module, launch.kernel), strict=True)):
                if isinstance(arg, Local):
                    command.append(f"local:{arg.nbytes}" if lane is None else "null")
                    continue
                data = arg.data if isinstance(arg, Value) else arg
                np.save(f"{folder}/{index}.npy", data.reshape(-1).view(lane))
                command += [f"@{index}.npy"] + [f"--save={index}={index}.out.npy"] * (data is arg)
            result = subprocess.run(command, cwd=folder, stderr=subprocess.PIPE, text=True)
            if result.returncode:
                raise HostError(result.stderr.strip() or f"krn ended with status {result.returncode}")
            for index, arg in enumerate(launch.args):
                if isinstance(arg, np.ndarray):
                    arg.reshape(-1).view("u1")[:] = np.load(f"{folder}/{index}.out.npy").reshape(-1).view("u1")


def _lane_types(module: str, kernel: str) -> list[str | None]:
    """A case may give any type for a parameter's bytes, but the tool wants the kernel's. None is local memory."""
    signature = re.search(rf"^kernel @{kernel}\((.*)", module, re.M)
    if not signature:
        raise HostError(f"there is no kernel {kernel}")
    return [None if kind == "ptr.local" else DTYPES.get(name.rstrip("0123456789"), "u1")
            for kind, name in re.findall(r': (\S+)(?: name "\w*")? type "(\w+)', signature[1])]
