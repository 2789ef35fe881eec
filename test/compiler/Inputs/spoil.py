"""spoil.py HOW FILE: writes a container to standard output with one thing wrong."""

import sys
from pathlib import Path

data = bytearray(Path(sys.argv[2]).read_bytes())
if sys.argv[1] == "cut":
    del data[-24:]
else:
    data[{"version": 8, "size": 17, "body": 200}[sys.argv[1]]] += 1
sys.stdout.buffer.write(data)
