"""Parameters: build=DIR (default: build) and device=cpu|gpu, the device of the tests that name none."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import lit.formats

root = Path(__file__).resolve().parent.parent
build = Path(lit_config.params.get("build", root / "build")).resolve()
device = lit_config.params.get("device", "cpu")

config.name = "krn"
config.test_format = lit.formats.ShTest(execute_external=True)
config.suffixes = [".krn", ".kir", ".cl", ".spvasm", ".test"]
config.excludes = ["Inputs", "unit"]
config.test_source_root = str(root / "test")
config.test_exec_root = str(build / "test-output")
config.llvm_version = int(subprocess.check_output([build / "llvm/bin/llvm-config", "--version"]).split(b".")[0])

path = os.pathsep.join([str(build / "bin"), str(build / "llvm/bin"), os.environ["PATH"]])
config.environment.update(PATH=path, KRN_CACHE="off", KRN_DEVICE=device, KRN_VERIFY="1", PYTHONDONTWRITEBYTECODE="1")
config.substitutions += [
    ("%root", str(root)),
    ("%build", str(build)),
    ("%driver", str(build / "lib/libze_krn.so")),
    ("%device", device),
    ("%python", sys.executable),
]

config.available_features |= {os.uname().machine, f"on-{device}", f"llvm-{config.llvm_version}"}
config.available_features |= {tool for tool in ("ocloc", "ptxas", "mpirun", "clang") if shutil.which(tool, path=path)}
if shutil.which("nvidia-smi") and subprocess.run(["nvidia-smi", "-L"], capture_output=True).returncode == 0:
    config.available_features.add("gpu")

# Only a host that is built with the sanitizers can load our libraries then, and Intel's driver cannot run under them.
if re.search(r"^KRN_SANITIZE:\w+=.", (build / "CMakeCache.txt").read_text(), re.MULTILINE):
    config.available_features.add("sanitized")
    config.environment.update(ZE_ENABLE_ALT_DRIVERS=str(build / "lib/libze_krn.so"), UBSAN_OPTIONS="print_stacktrace=1",
                              TSAN_OPTIONS=f"suppressions={root}/test/tsan.supp")
