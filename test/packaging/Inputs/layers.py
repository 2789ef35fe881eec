"""Preprocesses one include with the command that the build has for a folder."""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

root, build = map(Path, sys.argv[1:])
commands = json.loads((build / "compile_commands.json").read_text())


def may_include(folder, header):
    entry = next(entry for entry in commands if Path(entry["file"]).parent == root / folder)
    words = shlex.split(entry["command"])
    assert (root / header).exists(), header
    command = [words[0], *(word for word in words if word.startswith("-I")), "-xc++", "-E", "-"]
    probe = f'#if !__has_include("{header}")\n#error\n#endif\n'
    return subprocess.run(command, input=probe, text=True, capture_output=True).returncode == 0


assert may_include("passes/loops", "ir/module.h") and may_include("runtime/launch", "compiler/compiler.h")
for folder, header in [("support", "ir/module.h"), ("frontend/lex", "frontend/check/tree.h"),
                       ("passes/scalar", "passes/launch/specialise.h"), ("codegen", "passes/pipeline.h"),
                       ("compiler", "runtime/device/device.h"), ("runtime/queue", "runtime/launch/dispatcher.h"),
                       ("runtime/launch", "driver/backend.h"), ("driver/cuda", "ir/module.h"),
                       ("driver/cuda", "driver/cpu/abi.h"), ("tools/krnc", "runtime/device/device.h")]:
    assert not may_include(folder, header), (folder, header)

for source in {Path(entry["file"]) for entry in commands}:
    if build in source.parents or root / "test" in source.parents:
        continue
    for file in [source, *source.parent.glob("*.h")]:
        assert not re.search(r'^#include ["<](\.\./|/)', file.read_text(), re.MULTILINE), file
