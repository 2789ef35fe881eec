"""Saves one kernel in each way that editors do, and checks that krnc makes the same SPIR-V of all."""

import subprocess
import sys
from pathlib import Path

SOURCE = """// Größe: café
#define SCALE(x) \\
  ((x) * 3)
kernel void k(global int *out) { /* déjà vu */
  out[0] = SCALE(out[1]) << sizeof("é");
#if 1
}
#endif
"""
FORMS = {
    "crlf": SOURCE.replace("\n", "\r\n").encode(),
    "cr": SOURCE.replace("\n", "\r").encode(),
    "converted twice": SOURCE.replace("\n", "\r\r\n").encode(),
    "utf-8 mark": SOURCE.encode("utf-8-sig"),
    "utf-16le": ("\ufeff" + SOURCE.replace("\n", "\r\n")).encode("utf-16le"),
    "utf-16be": ("\ufeff// \U0001F600\n" + SOURCE).encode("utf-16be"),
    "utf-32": SOURCE.encode("utf-32"),
    "latin-1 comments": SOURCE.replace('"é"', '"ab"').encode("latin-1"),
    "no last newline": SOURCE.rstrip().encode(),
    "form feeds": SOURCE.replace("kernel", "\f\n\v\tkernel").encode(),
    "trailing blanks": SOURCE.replace("\n", " \t\n").encode(),
    "end-of-file mark": SOURCE.encode() + b"\x1a",
    "splices everywhere": "".join(c if c == "\\" else c + "\\\r\n" for c in SOURCE).encode(),
}


def compile_to_spirv(path, data=None):
    return subprocess.run(["krnc", "-Werror", path, "-o", "-"], input=data, stdout=subprocess.PIPE, check=True).stdout


folder = Path(sys.argv[1]) / "mes noyaux été"
folder.mkdir(parents=True, exist_ok=True)
expected = compile_to_spirv("-", SOURCE.encode())
assert b"out" in expected
for name, data in FORMS.items():
    (folder / f"{name}.krn").write_bytes(data)
    assert compile_to_spirv(folder / f"{name}.krn") == expected, name
    (folder / "includer.krn").write_text(f'#include "../{folder.name}/{name}.krn"\n', "utf-8")
    assert compile_to_spirv(folder / "includer.krn") == expected, f"included {name}"
