"""What krn-run-generated does, on an OpenCL implementation. There the two results are aliased in the source."""

import sys
from pathlib import Path

import numpy as np
from generator import COUNTERS, INPUT_WORDS

sys.path.insert(0, str(Path(__file__).resolve().parents[2] / "bench"))
from hosts.launch import Launch, Value  # noqa: E402
from hosts.opencl import OpenClHost  # noqa: E402


def run(host, source, flags):
    x, y, group_x, group_y, offset, count, aliased, words_per_item = map(int, source.split()[1:9])
    if aliased:
        source = source.replace("int count) {", "int count) { twin = out;")
    words = np.arange(INPUT_WORDS, dtype=np.uint32) * np.uint32(2654435761) >> 3
    out, twin = (np.zeros(x * y * words_per_item + COUNTERS, np.uint32) for _ in range(2))
    arguments = [out, twin, words, Value(np.array([x], np.int32)), Value(np.array([count], np.int32))]
    launch = Launch("generated", (x, y), (group_x, group_y) if group_x else None, arguments, (offset, 0))
    host.run(host.load_source(source.encode(), flags), launch)
    print(*out, *(out if aliased else twin), flush=True)


def main():
    host, source = OpenClHost(), ""
    while True:
        character = sys.stdin.read(1)
        if character not in ("", "\0"):
            source += character
            continue
        if source:
            run(host, source, sys.argv[1])
        if not character:
            return
        source = ""


if __name__ == "__main__":
    main()
