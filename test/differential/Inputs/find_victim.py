"""Prints the first seed whose kernel opens with its only atomic_inc, so that the planted fault is sure to show."""

import itertools
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from generator import generate, render  # noqa: E402

for seed in itertools.count():
    kernel = generate(seed)
    if render(kernel.body[0]).startswith("atomic_inc") and kernel.source().count("atomic_inc") == 1:
        print(seed)
        break
