"""Each float that --print shows reads back as itself, and has as few digits as NumPy's shortest form."""

import subprocess
import sys

import numpy as np

random = np.random.default_rng(1)
for name, dtype in (("half", "f2"), ("float", "f4"), ("double", "f8")):
    numbers = np.frombuffer(random.bytes(4000 * int(dtype[1])), dtype)
    numbers = numbers[np.isfinite(numbers)]
    np.save("numbers.npy", numbers)
    command = ["krn", "run", sys.argv[1], f"-DT={name}", "--global", "1", "@numbers.npy", "--print", "0"]
    words = subprocess.check_output(command, text=True).split()[1:]
    assert np.array(words, "f8").astype(dtype).tobytes() == numbers.tobytes()
    for word, number in zip(words, numbers):
        assert len(word) <= len(np.format_float_scientific(number)) + 1, (word, number)
