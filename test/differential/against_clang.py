#!/usr/bin/python3
"""Compares the frontend with clang, on the cases of frontend_cases.py.

  against_clang.py --count 20000

clang compiles each batch for the host, so that the two sides share nothing. Cases that it refuses, or in which its
sanitizer finds undefined behaviour, are replaced with others. krn must accept the rest and give the same.
"""

import argparse
import ctypes
import re
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from frontend_cases import WORDS_PER_CASE, generate, prelude

BATCH, CASES_PER_FUNCTION = 1000, 20
PRELUDE = prelude()

# Each handler marks the case that is running, by the word that holds its type.
HANDLERS = """
unsigned long *current; unsigned char *undefined; unsigned long *first;
void begin(unsigned long *at) { current = at; }
void prepare(unsigned long *words, unsigned char *marks) { first = words; undefined = marks; }
#define HANDLER(name) void __ubsan_handle_##name##_minimal(void) { undefined[current - first] = 1; }
HANDLER(add_overflow) HANDLER(sub_overflow) HANDLER(mul_overflow) HANDLER(negate_overflow)
HANDLER(divrem_overflow) HANDLER(float_cast_overflow)
"""
CHECKS = "signed-integer-overflow,float-cast-overflow"


def source_of(cases):
    """Case N is on line N + 1 of the file `cases`."""
    text = PRELUDE + "#ifdef __KRN__\n#define begin(at)\n#else\nvoid begin(global ulong *at);\n#endif\n"
    starts = range(0, len(cases), CASES_PER_FUNCTION)
    for start in starts:
        text += f"__attribute__((noinline)) void part{start}(global ulong *at, int zero) {{\n"
        text += f'#line {start + 1} "cases"\n'
        text += "".join(f"begin(at); {case} at += {WORDS_PER_CASE};\n" for case in cases[start:][:CASES_PER_FUNCTION])
        text += "}\n"
    calls = " ".join(f"part{start}(out + {start * WORDS_PER_CASE}, zero);" for start in starts)
    return text + f"void all_parts(global ulong *out, int zero) {{ {calls} }}\n" \
                  "#ifdef __KRN__\nkernel void run(global ulong *out, int zero) { all_parts(out, zero); }\n#endif\n"


def refusals(messages):
    return {int(line) - 1: text for line, text in re.findall(r"^cases:(\d+):\d+: error: (.*)", messages, re.MULTILINE)}


def ask_clang(clang, cases, folder):
    """The cases that are valid and defined, each with its words."""
    command = [clang, "-x", "cl", "-cl-std=CL1.2", "-w", "-ferror-limit=0", "-fno-caret-diagnostics", "-"]
    for flag in f"-fsanitize={CHECKS}", f"-fsanitize-recover={CHECKS}", "-fsanitize-minimal-runtime":
        command += ["-Xclang", flag]
    while (run := subprocess.run([*command, "-O0", "-fPIC", "-c", "-o", folder / "cases.o"], input=source_of(cases),
                                 capture_output=True, text=True)).returncode:
        # A few initialisers crash clang, which then names the statement.
        crashed = re.findall(r"cases:(\d+):\d+: LLVM IR generation of compound", run.stderr)
        refused = {*refusals(run.stderr), *(int(line) - 1 for line in crashed)}
        if not refused:
            sys.exit(run.stderr)
        cases = [case for index, case in enumerate(cases) if index not in refused]
    library = tempfile.mkstemp(".so", dir=folder)[1]
    (folder / "handlers.c").write_text(HANDLERS)
    subprocess.run([clang, "-shared", "-fPIC", folder / "cases.o", folder / "handlers.c", "-o", library], check=True)
    words = np.zeros((len(cases), WORDS_PER_CASE), np.uint64)
    marks = np.zeros(words.shape, np.uint8)
    loaded = ctypes.CDLL(library)
    loaded.prepare(ctypes.c_void_p(words.ctypes.data), ctypes.c_void_p(marks.ctypes.data))
    loaded.all_parts(ctypes.c_void_p(words.ctypes.data), 0)
    return [(case, row.tolist()) for case, row, mark in zip(cases, words, marks) if not mark[0]]


def ask_krn(krn, cases, folder):
    """The words of each case, or the message with which it is refused."""
    results, cases = {}, list(cases)
    while True:
        (folder / "cases.krn").write_text(source_of(cases))
        run = subprocess.run([*krn, folder / "cases.krn", "-w", "--specialise", "off", "--global", "1",
                              f"zeros:{len(cases) * WORDS_PER_CASE}", "0", "--save", f"out={folder}/out.npy"],
                             capture_output=True, text=True)
        if run.returncode == 0:
            rows = np.load(folder / "out.npy").reshape(-1, WORDS_PER_CASE).tolist()
            return [results.get(index, row) for index, row in enumerate(rows)]
        refused = refusals(run.stderr)
        if not refused:
            sys.exit(run.stderr)
        results.update(refused)
        cases = ["" if index in refused else case for index, case in enumerate(cases)]


def describe(words):
    return words if isinstance(words, str) else " ".join(f"{word:x}" for word in words[:words[0] % 100 + 1])


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--krn", default=str(Path(__file__).resolve().parents[2] / "build/bin/krn"))
    parser.add_argument("--flags", default="-O0", help="build options for krn")
    parser.add_argument("--clang", default="clang")
    parser.add_argument("--first", type=int, default=0, help="the first seed")
    parser.add_argument("--count", type=int, default=500)
    options = parser.parse_args()
    krn, seed, agreed, differed = [options.krn, "run", *options.flags.split()], options.first, 0, 0
    with tempfile.TemporaryDirectory() as name:
        while left := options.count - agreed - differed:
            seeds = range(seed, seed := seed + min(BATCH, 2 * left + 20))
            expected = ask_clang(options.clang, list(map(generate, seeds)), Path(name))[:left]
            for (case, right), actual in zip(expected, ask_krn(krn, [case for case, _ in expected], Path(name))):
                agreed, differed = agreed + (actual == right), differed + (actual != right)
                if actual != right:
                    print(f"{case}\n  clang: {describe(right)}\n  krn:   {describe(actual)}", flush=True)
    print(f"{agreed} cases agree with clang, {differed} do not")
    return 1 if differed else 0


if __name__ == "__main__":
    sys.exit(main())
