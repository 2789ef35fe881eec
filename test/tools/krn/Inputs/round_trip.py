"""Gives `krn run` arrays that NumPy wrote, and has NumPy read what it saves."""

import subprocess
import sys
from pathlib import Path

import numpy as np

source = sys.argv[1]


def run(kernel, size, *arrays):
    """The first array afterwards, or the error."""
    words = []
    for index, array in enumerate(arrays):
        if isinstance(array, bytes):
            Path(f"{index}.npy").write_bytes(array)
        elif not isinstance(array, str):
            np.save(f"{index}.npy", array)
        words.append(array if isinstance(array, str) else f"@{index}.npy")
    result = subprocess.run(["krn", "run", source, "--kernel", kernel, "--global", size, "--save", "0=out.npy", *words],
                            capture_output=True, text=True)
    assert result.returncode in (0, 1), result
    return result.stderr if result.returncode else np.load("out.npy")


floats = np.arange(24, dtype="f4").reshape(2, 3, 4)
for given in (floats, np.asfortranarray(floats), floats.astype(">f4")):
    doubled = run("twice", "6", given)
    assert doubled.dtype == "f4" and np.array_equal(doubled, 2 * floats), doubled
assert run("twice", "3", "zeros:3").shape == (3, 4)

body = np.dtype([("tag", "i1"), ("mass", "f4"), ("ids", "u2", 2)], align=True)
heavier = run("merge", "2", np.array([(1, 1.5, (1, 2)), (2, 2.5, (3, 4))], body), np.array((9, 10, (0, 7)), body))
assert heavier["mass"].tolist() == [11.5, 12.5] and heavier["ids"].tolist() == [[1, 9], [3, 11]], heavier

pixels = np.arange(24, dtype="u1").reshape(2, 3, 4)
assert np.array_equal(run("invert", "3,2", np.zeros_like(pixels), pixels), 255 - pixels)
assert np.array_equal(run("increment", "3,2", np.zeros_like(pixels), pixels), pixels + 1)

np.save("whole.npy", floats)
whole = Path("whole.npy").read_bytes()
for given, message in [(floats.astype("f8"), "holds double, not float4"), (floats.astype("c8"), "dtype '<c8'"),
                       (floats.ravel()[:5], "no whole number of 16-byte elements"), (whole[:-1], "does not fit"),
                       (whole[:40], "header is damaged"), (b"1,2,3\n" * 4, "not a .npy file")]:
    assert message in run("twice", "1", given), message
