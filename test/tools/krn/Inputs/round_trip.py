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


def refusal(kernel, fields, align=True):
    dtype = np.dtype(fields, align=align)
    return run(kernel, "1", np.zeros(1, dtype), *([np.zeros((), body)] if kernel == "merge" else []))


tag, mass, ids = ("tag", "i1"), ("mass", "f4"), ("ids", "u2", 2)
assert "'mass', a float at byte 4, where the file has the field 'mass', a int" in refusal(
    "merge", [tag, ("mass", "i4"), ids])
assert "'mass', a float at byte 4, where the file has the field 'ids'" in refusal("merge", [tag, ids, mass])
assert "'mass', a float at byte 4, where the file has the field 'mass', a float at byte 1" in refusal(
    "merge", [tag, mass, ids, ("rest", "u1", 3)], align=False)
assert "'ids', a ushort at byte 10, where the file has a gap" in refusal("merge", [tag, mass, ("ids", "u2")])
assert "'tag', a char at byte 0, where the file has a float" in run("merge", "1", floats, np.zeros((), body))
assert "'tag', a char at byte 0" in run("merge", "1", np.zeros(1, body), np.zeros((), "u1,f4,u2,u2,V3"))
assert "a float at byte 12, where the file has the field 'f3', a int" in refusal("twice", "f4,f4,f4,i4")
assert refusal("merge", "i1,f4,u2,u2").dtype.names == ("f0", "f1", "f2", "f3")

point = [("x", "f4"), ("y", "f4")]
three = [(("x", "s0"), "f4"), (("y", "s1"), "f4"), (("z", "s2"), "f4"), ("padding", "i4")]
assert refusal("nested", [("ends", point, 2), ("normals", three, 2), ("any", "i4", 4)]).shape == (1,)
assert refusal("nested", [("ends", "c8", 2), ("normals", "f4", (2, 4)), ("any", "V16")]).shape == (1,)
assert "'ends.x', a float at byte 0, where the file has the field 'ends.y'" in refusal(
    "nested", [("ends", point[::-1], 2), ("normals", three, 2), ("any", "i4", 4)])

waves = (floats + 1j * floats[::-1]).astype("c8")
for given in (waves, np.asfortranarray(waves), waves.astype(">c8")):
    conjugates = run("conjugate", "24", given)
    assert conjugates.dtype == "c8" and np.array_equal(conjugates, waves.conj()), conjugates
assert "holds double, not float2" in run("conjugate", "1", waves.astype("c16"))

pixels = np.arange(24, dtype="u1").reshape(2, 3, 4)
assert np.array_equal(run("invert", "3,2", np.zeros_like(pixels), pixels), 255 - pixels)
assert np.array_equal(run("increment", "3,2", np.zeros_like(pixels), pixels), pixels + 1)

np.save("whole.npy", floats)
whole = Path("whole.npy").read_bytes()
for given, message in [(floats.astype("f8"), "holds double, not float4"), (floats.astype("M8[s]"), "dtype '<M8[s]'"),
                       (floats.ravel()[:5], "no whole number of 16-byte elements"), (whole[:-1], "does not fit"),
                       (whole[:40], "header is damaged"), (b"1,2,3\n" * 4, "not a .npy file")]:
    assert message in run("twice", "1", given), message
